# Finds each response in the data.
#
# A response has a `name` (NULL for the one response of a plain model), and after a formula also the
# `formula` that computes it, the `columns` that simulation calls it, a `design` and `ar` lags.

responses_of <- function(model) {
  model[["responses"]] %||%
    if (inherits(model$emission, "hmmkit_emission")) {
      list(list())
    } else {
      lapply(names(model$emission), function(name) list(name = name))
    }
}

response_names <- function(model) {
  vapply(responses_of(model), function(response) response$name %||% "y", "")
}

response_label <- function(response, obs) {
  code(response$name %||% obs$arg)
}

# The names of a response's columns in simulated data, forecasts and residuals.
response_columns <- function(response, emission) {
  name <- response$name %||% "y"
  if (!is_multivariate(emission$family)) {
    return(response$columns %||% name)
  }
  emission_labels(emission) %||% paste0(name, seq_len(emission_width(emission)))
}

as_data_frame <- function(data) {
  if (is.matrix(data)) as.data.frame(unclass(data)) else data
}

stop_no_column <- function(name, obs) {
  columns <- colnames(obs$data)
  abort(
    "data",
    sprintf("`%s` has no column `%s`.", obs$arg, name),
    hint = if (is.null(columns)) {
      "Pass a data frame with a named column for each variable of the model."
    } else {
      c(suggestion(name, columns, code), paste0("Its columns are ", listed(code(columns)), "."))
    }
  )
}

evaluate_response <- function(response, data) {
  failed <- paste0("The response ", code(response$name), " could not be computed.")
  values <- blaming(
    "data",
    failed,
    eval(response$formula[[2]], data, environment(response$formula))
  )
  if (NROW(values) != nrow(data) || !is.atomic(values)) {
    abort(
      "data",
      failed,
      hint = paste0("It gave ", describe(values), ", for ", counted(nrow(data), "row"), ".")
    )
  }
  if (identical(ncol(values), length(response$columns)) && is.call(response$formula[[2]])) {
    colnames(values) <- response$columns
  }
  values
}

# A list in a data frame would otherwise be read as sequences.
check_column <- function(x, name) {
  if (!is_container(x)) {
    abort("data", "The column ", code(name), " must hold numbers or labels, not ", describe(x), ".")
  }
  x
}

named_response <- function(response, obs, alone) {
  data <- obs$data
  variables <- response$variables %||% response$name
  present <- colnames(data)
  if (all(variables %in% present)) {
    if (is.null(response$formula)) {
      return(check_column(column_of(data, variables), variables))
    }
    return(evaluate_response(response, as_data_frame(data)))
  }
  # Simulated data hold the response as it is after any transformation.
  simulated <- response$columns %||% response$name
  if (all(simulated %in% present)) {
    return(data[, simulated])
  }
  if (!alone || !is.null(present)) {
    stop_no_column(setdiff(variables, present)[1], obs)
  }
  # Bare values stand for the model's one variable.
  if (is.call(response$formula[[2]]) && length(variables) == 1) {
    return(evaluate_response(response, as_frame(stats::setNames(list(whole(data)), variables))))
  }
  data
}

# Every column that is not spoken for.
unnamed_response <- function(obs, taken) {
  data <- obs$data
  columns <- colnames(data)
  if (is.null(columns)) {
    return(data)
  }
  unused <- !columns %in% c(obs$id_column, obs$used_columns, taken)
  # The output of simulate() can be passed straight back.
  if (identical(columns[1:2], c("id", "state")) && (!unused[1] || length(unique(data[, 1])) == 1)) {
    unused[1:2] <- FALSE
  }
  if (all(unused)) data else data[, unused, drop = FALSE]
}

# The response as the user holds it, in the input's order. `taken` are the model's other columns.
find_response <- function(response, obs, alone, taken) {
  if (is.null(response$name)) unnamed_response(obs, taken) else named_response(response, obs, alone)
}

raw_response <- function(k, model, obs) {
  if (!is.null(obs$responses)) {
    return(obs$responses[[k]])
  }
  response <- responses_of(model)[[k]]
  emissions <- emissions_of(model)
  if (is_multivariate(emissions[[k]]$family) && is.null(response$formula)) {
    variables <- emission_labels(emissions[[k]])
    if (length(variables) > 0 && all(variables %in% colnames(obs$data))) {
      return(obs$data[, variables, drop = FALSE])
    }
  }
  find_response(response, obs, length(emissions) == 1, covariate_names(model))
}

rows_as_sequences <- paste(
  "If each row is a sequence, pass a list of the rows:",
  "`asplit(as.matrix(data), 1)`."
)

one_column <- function(x, label) {
  if (length(dim(x)) < 2) {
    return(x)
  }
  if (ncol(x) != 1) {
    abort(
      "data",
      sprintf("%s has %s", label, counted(ncol(x), "column")),
      if (!is.null(colnames(x))) {
        sprintf(" that could be the response (%s)", listed(code(colnames(x)), most = 5))
      },
      ", but the model has one response, so it is ambiguous.",
      hint = c(
        "If one column is the response, pass only that one, and any other that `id` names.",
        "If each is a response, give each its own family or emission.",
        rows_as_sequences
      )
    )
  }
  if (is.data.frame(x)) one_column(check_column(x[[1]], names(x)), label) else x
}

# How many columns of data an emission reads.
response_width <- function(emission, model) {
  if (emission$family == "log_density") {
    length(model$states)
  } else if (is_multivariate(emission$family)) {
    emission_width(emission)
  } else {
    1L
  }
}

# Observations that say nothing, for questions about the model alone. `data` has any covariates.
blank_responses <- function(model, obs) {
  blank <- function(emission) matrix(NA_real_, obs$rows, response_width(emission, model))
  obs$responses <- lapply(emissions_of(model), blank)
  obs$known <- NULL
  obs
}
