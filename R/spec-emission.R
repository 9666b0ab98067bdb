# Each emission's part of a spec: its response, checked and in sequence order.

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
  options$has_formula <- !is.null(response$formula)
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

# Puts the columns of `x` in the order of `names`. Each is a `noun`: a "variable" or a "state".
check_width <- function(x, wanted, names, label, noun) {
  given <- if (is_pieces(x)) 1 else NCOL(x)
  if (given != wanted) {
    needed <- counted(wanted, "column")
    abort("data", sprintf("%s must have %s, one for each %s, not %s.", label, needed, noun, given))
  }
  present <- colnames(x)
  if (is.null(names) || is.null(present) || identical(present, names)) {
    return(x)
  }
  if (setequal(present, names)) {
    return(x[, names, drop = FALSE])
  }
  if (noun == "variable") {
    abort(
      "data",
      sprintf("%s has the columns %s, ", label, listed(code(present))),
      sprintf("but the model's variables are %s.", listed(code(names)))
    )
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
  support <- support_of(emission)
  zero <- !is.null(emission[["zero_mass"]])
  check_support(x, summary, support, zero, label, obs)
  covariance <- emission[["covariance"]] %||% "full"
  list(
    family = emission$family,
    y = in_sequence_order(x, obs),
    zero = zero,
    summary = summary,
    # With the rows that it is the largest of, so that all workers agree whether to table counts.
    largest = if (support == "count") c(summary[["max", 1]], obs$rows),
    diagonal = covariance == "diagonal",
    tied = covariance == "tied"
  )
}

# The trials in `cbind(successes, failures)`. Where nothing says that two columns mean this, they
# have to add up to the model's `size`.
paired_trials <- function(x, size, label, obs, options) {
  numbers <- as_numbers(x, label, obs)
  trials <- numbers[, 1] + numbers[, 2]
  if (!options$has_formula && !is.null(size) && any(trials != size, na.rm = TRUE)) {
    one_column(x, label)
  }
  check_support(numbers, summarize(numbers, options$threads), "count", FALSE, label, obs)
  ifelse(is.na(numbers[, 1]), size %||% NA, trials)
}

# Successes and trials, from one size, a column of sizes or `cbind(successes, failures)`.
binomial_spec <- function(x, emission, label, obs, options) {
  size <- emission[["size"]]
  if (is.character(size)) {
    size <- as_numbers(per_row(size, obs$data, obs$rows, "size"), code(size), obs)
  } else if (NCOL(x) == 2) {
    size <- paired_trials(x, if (!is.null(size)) check_trials(size), label, obs, options)
    x <- x[, 1]
  } else if (!is.null(size)) {
    size <- check_trials(size)
    spec <- numeric_spec(binary_as_numbers(x, emission), emission, label, obs, options)
    if (spec$summary[["max", 1]] <= size) {
      return(c(spec, list(size = size)))
    }
  }
  spec <- numeric_spec(binary_as_numbers(x, emission), emission, label, obs, options)
  size <- rep_len(as.double(size %||% NA), obs$rows)
  size[!is.finite(size) | size < 0 | size != trunc(size)] <- NA
  y <- in_input_order(whole(spec$y), obs)
  is_bad <- function(y) !is.na(y) & (is.na(size) | y > size)
  if (any(is_bad(y))) {
    stop_support(y, is_bad, label, obs, "no more successes than its whole number of trials, `size`")
  }
  c(spec, list(sizes = in_sequence_order(size, obs)))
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
  if (any(summary["max", ] > largest_number)) {
    stop_support(x, function(x) x > largest_number, label, obs, "log-densities, none of them Inf")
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
  x <- whole(if (is.data.frame(x) && ncol(x) == 1) one_column(x, label) else x)
  values <- in_sequence_order(if (NCOL(x) == 1 && is.numeric(x)) as.vector(x) else x, obs)
  list(
    family = "external",
    logs = custom_by_state(emission, "log_density", values),
    values = values,
    y = if (is.numeric(values)) values,
    parameters = sum(lengths(emission$parameters))
  )
}

# A mixture keeps its response in the spec of its components.
response_part <- function(spec) {
  spec$inner %||% spec
}

# The rows of a spec's response, in sequence order, that hold something.
observed_rows <- function(spec) {
  spec <- response_part(spec)
  if (!is.null(spec$keys)) {
    return(!is.na(symbol_positions(spec)))
  }
  y <- whole(spec[["logs"]] %||% spec$y)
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
