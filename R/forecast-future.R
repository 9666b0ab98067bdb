# Extends the data with the rows to be forecast.

# The observations in sequence order, with `h` missing rows after each sequence.
with_future <- function(model, past, h, newdata) {
  lengths <- past$lengths + h
  is_past <- sequence(lengths) <= rep(past$lengths, lengths)
  source <- replace(rep(NA_integer_, length(is_past)), is_past, past$order %||% seq_len(past$rows))
  extended <- function(x) {
    x <- whole(x)
    if (is.data.frame(x)) as_frame(lapply(x, take, source), length(source)) else take(x, source)
  }
  data <- if (has_covariates(model)) extended(as_data_frame(past$data)[covariate_names(model)])
  # The initial distribution's covariates have no future.
  variables <- covariate_names(replace(model, "covariates", list(model$covariates["transition"])))
  future <- future_covariates(variables, newdata, h, past)
  for (name in variables) {
    data[[name]] <- with_future_values(data[[name]], !is_past, future[[name]], name)
  }
  list(
    data = data,
    lengths = lengths,
    rows = length(source),
    ids = past$ids,
    as_list = past$as_list,
    arg = "data",
    responses = lapply(seq_along(emissions_of(model)), function(k) {
      extended(raw_response(k, model, past))
    }),
    known = if (!is.null(past$known)) extended(past$known)
  )
}

with_future_values <- function(x, is_future, values, name) {
  if (is_text(x)) {
    values <- as.character(values)
  } else if (is_text(values) || NCOL(values) != NCOL(x) || is.numeric(values) != is.numeric(x)) {
    abort("data", "The covariate ", code(name), " has another type in `newdata` than in the data.")
  }
  if (is.factor(x)) {
    levels(x) <- union(levels(x), values)
  }
  blaming("data", paste0("The covariate ", code(name), " could not be read from `newdata`."), {
    replace(x, is_future, values)
  })
}

# The rows of `newdata` that hold each sequence's future in turn.
future_rows <- function(newdata, variables, h, past) {
  wanted <- h * length(past$lengths)
  if (!NROW(newdata) %in% c(h, wanted)) {
    each <- if (wanted > h) ", or that many for each sequence" else ""
    abort(
      "data",
      sprintf("The forecast needs the future values of %s, in `newdata`.", listed(code(variables))),
      hint = sprintf("Give a data frame with %s%s.", counted(h, "row"), each)
    )
  }
  if (!isTRUE(past$id_column %in% names(newdata))) {
    return(rep_len(seq_len(nrow(newdata)), wanted))
  }
  sequence <- match(newdata[[past$id_column]], past$ids)
  if (!identical(sort(sequence), rep(seq_along(past$ids), each = h))) {
    abort(
      "data",
      sprintf(
        "`newdata` must have %s for each `%s` in the data.",
        counted(h, "row"),
        past$id_column
      )
    )
  }
  order(sequence)
}

future_covariates <- function(variables, newdata, h, past) {
  if (length(variables) == 0) {
    return(NULL)
  }
  rows <- future_rows(newdata, variables, h, past)
  obs <- as_observations(newdata, arg = "newdata")
  take(covariate_frame(variables, obs, function() rep(TRUE, obs$rows)), rows)
}

with_future_sizes <- function(spec, rows, newdata, past) {
  h <- length(rows) / length(past$lengths)
  for (k in seq_along(emissions_of(spec$model))) {
    if (has_own_sizes(emissions_of(spec$model)[[k]])) {
      sizes <- future_covariates("size", newdata, h, past)$size
      spec$emissions[[k]]$sizes[rows] <- check_counts(sizes, "size")
    }
    if (anyNA(spec$emissions[[k]][["sizes"]][rows])) {
      abort("data", "The numbers of trials in `newdata` must be whole numbers, none negative.")
    }
  }
  spec
}
