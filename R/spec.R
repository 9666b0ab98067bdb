# The list from which the engine builds a model on data. `src/rust/src/spec.rs` reads it.

# Counts below this, and few beside the rows, get a table of densities.
most_tabled_cells <- 2e5

# Besides the engine's fields, a spec carries its `model` and `obs`, for error messages.
make_spec <- function(model, obs, threads = NULL, unknown = "error", blocks = NULL) {
  options <- list(
    threads = check_threads(threads),
    unknown = check_choice(unknown, c("error", "missing"), "unknown")
  )
  # Nothing below can fail in R's own way unless the model's fields have been edited.
  withCallingHandlers(
    assemble_spec(unclass(model), obs, options, blocks %||% model_blocks(model)),
    simpleError = function(error) stop_unforeseen(error, model)
  )
}

stop_unforeseen <- function(error, model) {
  if (grepl("cannot allocate|vector memory", conditionMessage(error))) {
    abort("memory", "The data do not fit in memory.", hint = conditionMessage(error))
  }
  explain_model(model, "parts")
}

assemble_spec <- function(model, obs, options, blocks) {
  n <- length(model$states)
  emissions <- lapply(seq_along(emissions_of(model)), emission_spec, model, obs, options)
  if (!is.null(obs$known)) {
    options$unknown <- "error"
    known <- symbol_spec(obs$known, model$states, n, "`known_states`", obs, options, noun = "state")
    emissions <- c(emissions, list(c(family = "known", known)))
  }
  list(
    n = n,
    lengths = obs$lengths,
    threads = options$threads,
    parameters = flatten(blocks),
    weights = obs$weights,
    emissions = emissions,
    initial = if (!is.null(model$covariates$initial)) {
      logit_spec(model, "initial", obs)
    } else if (isTRUE(model$stationary)) {
      list(kind = "stationary")
    },
    transition = if (!is.null(model$covariates$transition)) {
      logit_spec(model, "transition", obs)
    } else {
      blocks[[if (isTRUE(model$stationary)) 1 else 2]]$pattern
    },
    model = model,
    obs = obs
  )
}

# The spec for a function that takes a model and data.
prepare <- function(model, data, id, threads, unknown) {
  check_model(model)
  make_spec(model, model_observations(model, data, id), threads, unknown)
}

emission_spec <- function(k, model, obs, options) {
  emission <- unclass(emissions_of(model)[[k]])
  response <- responses_of(model)[[k]]
  x <- raw_response(k, model, obs)
  build <- switch(
    emission$family,
    categorical = categorical_spec,
    custom = custom_spec,
    log_density = log_density_spec,
    binomial = binomial_spec,
    numeric_spec
  )
  options$states <- model$states
  spec <- build(x, emission, response_label(response, obs), obs, options)
  if (!is.null(response$design)) {
    spec <- with_regression(spec, response, emission, obs)
  }
  if (!is.null(emission[["weight"]])) {
    spec$family <- sub("_mixture", "", emission$family)
    spec <- list(family = "mixture", components = ncol(emission$weight), inner = spec)
  }
  spec
}

categorical_spec <- function(x, emission, label, obs, options) {
  x <- one_column(x, label)
  spec <- symbol_spec(x, emission_labels(emission), emission_width(emission), label, obs, options)
  c(family = "categorical", spec, list(roles = emission[["roles"]]))
}

check_width <- function(x, wanted, names, label, noun) {
  given <- if (is_pieces(x)) 1 else NCOL(x)
  if (given != wanted) {
    abort(
      "data",
      label,
      " must have ",
      counted(wanted, "column"),
      ", one for each ",
      noun,
      ", not ",
      given,
      "."
    )
  }
  if (!is.null(names) && !is.null(colnames(x)) && !identical(colnames(x), names)) {
    if (setequal(colnames(x), names)) {
      return(x[, names, drop = FALSE])
    }
    if (noun == "variable") {
      abort(
        "data",
        label,
        " has the columns ",
        listed(code(colnames(x))),
        ", but the model's variables are ",
        listed(code(names)),
        "."
      )
    }
  }
  x
}

numeric_spec <- function(x, emission, label, obs, options) {
  if (is_multivariate(emission$family)) {
    names <- emission_labels(emission)
    x <- check_width(as_numbers(x, label, obs), emission_width(emission), names, label, "variable")
  } else {
    x <- as_numbers(one_column(x, label), label, obs)
  }
  summary <- summarize(x, options$threads)
  support <- univariate_families[[emission$family]]$support %||% "real"
  zero <- !is.null(emission[["zero_mass"]])
  check_support(x, summary, support, zero, label, obs)
  largest <- summary[["max", 1]]
  tabled <- support == "count" &&
    largest >= 0 &&
    largest < min(obs$rows / 2, most_tabled_cells / length(options$states))
  covariance <- emission[["covariance"]] %||% "full"
  list(
    family = emission$family,
    y = in_sequence_order(x, obs),
    zero = zero,
    summary = summary,
    largest = if (tabled) largest,
    diagonal = covariance == "diagonal",
    tied = covariance == "tied"
  )
}

# Successes and trials, from a column of sizes or from `cbind(successes, failures)`.
binomial_spec <- function(x, emission, label, obs, options) {
  size <- emission[["size"]]
  if (NCOL(x) == 2 && !is.character(size)) {
    x <- as_numbers(x, label, obs)
    check_support(x, summarize(x, options$threads), "count", FALSE, label, obs)
    size <- ifelse(is.na(x[, 1]), size %||% NA, x[, 1] + x[, 2])
    x <- x[, 1]
  } else if (is.character(size)) {
    size <- as_numbers(per_row(size, obs$data, obs$rows, "size"), code(size), obs)
  }
  spec <- numeric_spec(binary_as_numbers(x, emission), emission, label, obs, options)
  if (length(size) == 1 && !is.na(size) && !isTRUE(spec$summary["max", ] > size)) {
    return(c(spec, list(size = size)))
  }
  size <- rep_len(as.double(size %||% NA), obs$rows)
  y <- in_input_order(whole(spec$y), obs)
  is_bad <- function(y) !is.na(y) & !(is.finite(size) & size == trunc(size) & y <= size)
  if (any(is_bad(y))) {
    stop_support(y, is_bad, label, obs, "no more successes than its whole number of trials, `size`")
  }
  c(spec, list(sizes = in_sequence_order(replace(size, !is.finite(size) | size < 0, NA), obs)))
}

# As in glm(), the second of two labels is a success.
binary_as_numbers <- function(x, emission) {
  outcomes <- attr(emission, "outcomes")
  if (is.null(outcomes) || !is_text(whole(x))) {
    return(x)
  }
  x <- as.character(whole(x))
  ifelse(x %in% outcomes, match(x, outcomes) - 1L, x)
}

log_density_spec <- function(x, emission, label, obs, options) {
  n <- length(options$states)
  x <- check_width(as_numbers(x, label, obs), n, options$states, label, "state")
  summary <- summarize(x, options$threads)
  if (any(summary["max", ] > 1e150)) {
    stop_support(x, function(x) x > 1e150, label, obs, "log-densities, none of them Inf")
  }
  if (any(summary["missing", ] > 0) && n > 1) {
    is_bad <- function(x) is.na(x) & rowSums(is.na(x)) < n
    if (any(is_bad(x))) {
      stop_support(x, is_bad, label, obs, "a log-density for every state, or NA for all of them")
    }
  }
  list(family = "external", logs = in_sequence_order(x, obs), parameters = 0L, summary = summary)
}

custom_spec <- function(x, emission, label, obs, options) {
  x <- whole(if (is.data.frame(x) && ncol(x) == 1) x[[1]] else x)
  values <- in_sequence_order(if (NCOL(x) == 1 && is.numeric(x)) as.vector(x) else x, obs)
  list(
    family = "external",
    logs = custom_by_state(emission, "log_density", values),
    values = values,
    y = if (is.numeric(values)) values,
    parameters = sum(lengths(emission$parameters))
  )
}

# The rows of a spec's response, in sequence order, that hold something.
observed_rows <- function(spec) {
  spec <- spec$inner %||% spec
  y <- whole(spec[["logs"]] %||% spec$y)
  if (!is.null(spec$keys)) {
    return(c(unclass(y)) %in% spec$keys[spec$codes <= spec$symbols])
  }
  if (is.matrix(y)) rowSums(!is.na(y)) > 0 else !is.na(y)
}

# Rows whose lags are unknown count as missing, since the likelihood conditions on those lags.
with_regression <- function(spec, response, emission, obs) {
  values <- design_values(response$design, obs, function() in_input_order(observed_rows(spec), obs))
  lagged <- 0L
  if (response$ar > 0) {
    y <- as.matrix(whole(spec$y))
    lags <- lagged_values(y, response$ar, obs)
    unknown <- is.na(lags)
    spec$unconditioned <- rowSums(unknown) > 0
    spec$lost <- sum(
      spec$unconditioned & sequence(obs$lengths) > response$ar & rowSums(!is.na(y)) > 0
    )
    y[spec$unconditioned, ] <- NA
    spec$y <- y
    lags[unknown] <- rep_len(response$centre, ncol(lags))[col(lags)[unknown]]
    lagged <- ncol(lags)
    values$x <- cbind(values$x, lags)
    colnames(values$x) <- dimnames(emission$coefficients)[[length(dim(emission$coefficients))]]
  }
  spec$design <- design_spec(values$x, values$offset, lagged)
  spec
}

# The spec for some whole sequences, or for a stretch of one.
slice_spec <- function(spec, rows, sequences, lengths = spec$lengths[sequences]) {
  slice <- function(part, rows) {
    for (field in intersect(names(part), c("y", "logs", "sizes", "x", "offset"))) {
      part[[field]] <- if (!is.null(part[[field]])) take(unclass(whole(part[[field]])), rows)
    }
    for (field in intersect(names(part), c("design", "inner"))) {
      part[[field]] <- slice(part[[field]], rows)
    }
    part[c("values", "unconditioned")] <- NULL
    part
  }
  spec$emissions <- lapply(spec$emissions, slice, rows)
  spec["transition"] <- list(slice(spec$transition, rows))
  spec["initial"] <- list(slice(spec$initial, sequences))
  spec["weights"] <- list(spec$weights[sequences])
  spec$lengths <- lengths
  spec
}
