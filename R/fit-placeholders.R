# Emissions of the right family and shape for the data, whose values the starts fill in.

# Whether text is mostly numbers of a kind that are hardly labels: decimals, or many among words.
looks_numeric <- function(labels) {
  labels <- labels[!is_blank(labels)]
  is_decimal <- grepl("^\\s*[-+]?[0-9]*[.,][0-9]+([eE][-+]?[0-9]+)?\\s*$", labels, useBytes = TRUE)
  is_numeral <- is_decimal | !is.na(parse_numbers(labels))
  length(labels) > 0 &&
    mean(is_numeral) >= 0.5 &&
    (any(is_decimal) || sum(is_numeral) > 12 && !all(is_numeral))
}

default_family <- function(x) {
  if (!is_pieces(x) && NCOL(x) > 1) {
    columns <- if (is.data.frame(x)) x else list(x)
    is_labels <- vapply(columns, function(x) is_text(x) || is.logical(x), TRUE)
    return(if (all(is_labels)) "categorical" else "mvnormal")
  }
  if (holds_labels(one_column(x, ""))) "categorical" else "normal"
}

holds_labels <- function(x) {
  first <- first_piece(x)
  if (!is_text(first)) {
    return(is.logical(first))
  }
  labels <- if (is.factor(first)) levels(first) else distinct_values(x)$labels
  has_chosen_levels <- is.factor(first) && !anyNA(parse_numbers(labels))
  has_chosen_levels || !looks_numeric(labels)
}

blank_emission <- function(x, family, states, label, obs) {
  family <- family %||% hmm_family(default_family(x))
  if (is_emission(family)) {
    by_state <- function(values) stats::setNames(rep_len(values, length(states)), states)
    return(map_state_arrays(family, by_state))
  }
  if (family$name == "normal_mixture" && !is_pieces(x) && NCOL(x) > 1) {
    family$name <- "mvnormal_mixture"
  }
  blank <- switch(
    family$name,
    categorical = blank_categorical,
    normal_mixture = blank_mixture,
    mvnormal = ,
    mvnormal_mixture = blank_multivariate,
    blank_univariate
  )
  with_outcomes(new_emission(family$name, blank(x, family, states, label, obs)), x)
}

# An array by state, whose further axes are given by their labels or their sizes.
state_array <- function(value, states, ...) {
  if (...length() == 0) {
    return(stats::setNames(rep(value, length(states)), states))
  }
  axes <- list(states, ...)
  sizes <- vapply(axes, function(axis) if (is.character(axis)) length(axis) else axis, 1)
  array(value, sizes, lapply(axes, function(axis) if (is.character(axis)) axis))
}

blank_categorical <- function(x, family, states, label, obs) {
  symbols <- symbols_in(one_column(x, label))
  if (length(symbols) == 0) {
    stop_unobserved(label)
  }
  check_size(as.double(length(states)) * length(symbols), "The emission matrix")
  list(prob = state_array(1 / length(symbols), states, symbols))
}

default_components <- 2L

blank_mixture <- function(x, family, states, label, obs) {
  components <- family[["components"]] %||% default_components
  lapply(list(weight = 1 / components, mean = 0, sd = 1), state_array, states, components)
}

most_variables <- 500

blank_multivariate <- function(x, family, states, label, obs) {
  x <- as.matrix(whole(as_numbers(x, label, obs)))
  if (ncol(x) > most_variables) {
    abort(
      "data",
      sprintf("%s has %s columns, ", label, big(ncol(x))),
      sprintf("and a multivariate normal may have %s.", most_variables),
      hint = rows_as_sequences
    )
  }
  variables <- if (!anyDuplicated(colnames(x))) full_names(colnames(x))
  covariance <- family[["covariance"]] %||% "full"
  sigma <- lapply(state_array(1, states), function(...) diag(ncol(x)))
  if (family$name == "mvnormal") {
    return(list(
      mean = state_array(0, states, variables %||% ncol(x)),
      sigma = sigma,
      covariance = covariance
    ))
  }
  components <- family[["components"]] %||% default_components
  list(
    weight = state_array(1 / components, states, components),
    mean = state_array(0, states, components, variables %||% ncol(x)),
    sigma = lapply(sigma, function(one) rep(list(one), components)),
    covariance = covariance
  )
}

blank_univariate <- function(x, family, states, label, obs) {
  known <- univariate_families[[family$name]]
  fields <- lapply(known$links, function(link) state_array(0.5, states))
  zero_mass <- family[["zero_mass"]]
  if (family$name == "binomial") {
    fields$size <- family[["size"]] %||% binomial_size(x, label, obs)
  } else if (is.null(zero_mass) && known$support %in% c("positive", "unit")) {
    zero_mass <- summarize(as_numbers(one_column(x, label), label, obs), NULL)[["min", 1]] == 0
    if (zero_mass) {
      inform(
        sprintf("%s has exact zeros, so the ", label),
        sprintf("%s family gets a `zero_mass` in each state.", family$name)
      )
    }
  }
  c(fields, if (isTRUE(zero_mass)) list(zero_mass = state_array(0.1, states)))
}

# NULL where `cbind(successes, failures)` gives sizes that vary.
binomial_size <- function(x, label, obs) {
  if (!is_pieces(x) && NCOL(x) == 2) {
    sizes <- unique(stats::na.omit(rowSums(as_numbers(x, label, obs))))
    return(if (length(sizes) == 1) as.double(sizes))
  }
  x <- whole(one_column(x, label))
  if (!is_text(x) && any(x > 1, na.rm = TRUE)) {
    abort(
      "argument",
      "The binomial family needs the number of trials.",
      hint = "Use `hmm_family(\"binomial\", size = )`, or `cbind(successes, failures) ~ 1`."
    )
  }
  1
}

# Remembers the two labels of a binomial response that is not numeric.
with_outcomes <- function(emission, x) {
  if (emission$family == "binomial" && is_text(whole(x))) {
    labels <- symbols_in(x)
    attr(emission, "outcomes") <- if (length(labels) == 2 && anyNA(parse_numbers(labels))) labels
  }
  emission
}
