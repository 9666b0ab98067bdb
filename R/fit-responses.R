# The responses of a fit, their families, and placeholder emissions for them.

formula_response <- function(formula, obs) {
  if (!is_formula(formula) || length(formula) != 3) {
    abort("argument", "Each formula in `x` needs a response on its left, as in `y ~ 1`.")
  }
  formula <- detach_formula(formula, colnames(obs$data))
  left <- formula[[2]]
  label <- function(expr) if (is.name(expr)) as.character(expr) else deparse1(expr)
  is_constant <- function(name) {
    !name %in% colnames(obs$data) && is.numeric(get0(name, environment(formula)))
  }
  variables <- all.vars(left)
  list(
    name = label(left),
    formula = formula[-3],
    variables = if (is.name(left)) variables else Filter(Negate(is_constant), variables),
    columns = if (rlang::is_call(left, "cbind")) unname(vapply(as.list(left)[-1], label, ""))
  )
}

as_families <- function(family, count) {
  if (inherits(family, c("hmmkit_family", "hmmkit_emission"))) {
    family <- list(family)
  }
  if (!is.null(family) && (!is.character(family) && !is.list(family) || is.object(family))) {
    stop_argument("family", "a name such as \"poisson\", or `hmm_family()`", family)
  }
  if (!length(family) %in% c(0, 1, count)) {
    abort(
      "argument",
      "`family` has ",
      length(family),
      " entries, but there is not a response for each: there are ",
      count,
      "."
    )
  }
  one <- function(x) {
    is_own <- is_emission(x) && x$family %in% c("custom", "log_density")
    if (is_own || inherits(x, "hmmkit_family")) x else hmm_family(x)
  }
  if (length(family) == 0) vector("list", count) else rep_len(lapply(family, one), count)
}

family_name <- function(family) {
  family[["name"]] %||% family[["family"]]
}

check_same_families <- function(family, model) {
  emissions <- emissions_of(model)
  asked <- unlist(lapply(as_families(family, length(emissions)), family_name))
  own <- unname(vapply(emissions, `[[`, "", "family"))
  if (length(asked) > 0 && !identical(unname(asked), own)) {
    abort(
      "argument",
      "`family` is ",
      listed(quoted(asked)),
      ", but the start has ",
      listed(quoted(own)),
      "."
    )
  }
}

# Columns of a table are separate responses if each has its family, or if their types differ.
table_responses <- function(table, family) {
  several <- length(family) > 1 && !is.object(family)
  mixed <- is.null(family) &&
    is.data.frame(table) &&
    length(unique(vapply(table, is_text, TRUE))) > 1
  if (!is.null(colnames(table)) && (several || mixed)) {
    lapply(colnames(table), function(name) list(name = name))
  } else {
    list(list(name = if (NCOL(table) == 1) colnames(table)))
  }
}

with_responses <- function(model, formulas, family, obs, start) {
  taken <- unlist(lapply(designs_of(model), `[[`, "variables"))
  responses <- if (is.null(formulas)) {
    table_responses(unnamed_response(obs, taken), family)
  } else {
    lapply(unname(formulas), formula_response, obs)
  }
  names <- unlist(lapply(responses, `[[`, "name"))
  if (anyDuplicated(names)) {
    abort("argument", "The response ", code(names[duplicated(names)][1]), " is given twice.")
  }
  emissions <- if (is.null(start)) {
    if (length(family) > 1 && !is.object(family) && setequal(names(family), names)) {
      family <- family[names]
    }
    Map(
      function(response, family) {
        x <- find_response(response, obs, length(responses) == 1, taken)
        blank_emission(x, family, model$states, response_label(response, obs), obs)
      },
      responses,
      as_families(family, length(responses))
    )
  } else {
    check_same_families(family, start)
    start_emissions(start, names)
  }
  model$emission <- if (length(emissions) == 1) {
    emissions[[1]]
  } else {
    stats::setNames(emissions, names)
  }
  model$responses <- responses
  model
}

start_emissions <- function(start, names) {
  emissions <- emissions_of(start)
  if (length(emissions) != length(names)) {
    abort(
      "argument",
      "`start` has ",
      counted(length(emissions), "response"),
      ", but `x` has ",
      length(names),
      "."
    )
  }
  unname(if (setequal(names(emissions), names)) emissions[names] else emissions)
}

# Whether text is mostly numbers of a kind that are hardly labels: decimals, or many among words.
looks_numeric <- function(labels) {
  labels <- labels[!is_blank(labels)]
  is_decimal <- grepl("^\\s*[-+]?[0-9]*[.,][0-9]+([eE][-+]?[0-9]+)?\\s*$", labels, useBytes = TRUE)
  is_number <- is_decimal | !is.na(parse_numbers(labels))
  length(labels) > 0 &&
    mean(is_number) >= 0.5 &&
    (any(is_decimal) || sum(is_number) > 12 && !all(is_number))
}

default_family <- function(x) {
  if (!is_pieces(x) && NCOL(x) > 1) {
    columns <- if (is.data.frame(x)) x else list(x)
    return(
      if (all(vapply(columns, function(x) is_text(x) || is.logical(x), TRUE))) {
        "categorical"
      } else {
        "mvnormal"
      }
    )
  }
  x <- one_column(x, "")
  first <- if (is_pieces(x)) x[[1]] else x
  if (!is_text(first)) {
    return(if (is.logical(first)) "categorical" else "normal")
  }
  labels <- if (is.factor(first)) levels(first) else distinct_values(x)$labels
  chosen_levels <- is.factor(first) && !anyNA(parse_numbers(labels))
  if (!chosen_levels && looks_numeric(labels)) "normal" else "categorical"
}

blank_emission <- function(x, family, states, label, obs) {
  family <- family %||% hmm_family(default_family(x))
  n <- length(states)
  filled <- function(value, ...) {
    axes <- list(states, ...)
    sizes <- vapply(
      axes,
      function(axis) if (is.character(axis)) length(axis) else as.integer(axis),
      1L
    )
    if (length(axes) == 1) {
      stats::setNames(rep(value, n), states)
    } else {
      array(value, sizes, lapply(axes, function(axis) if (is.character(axis)) axis))
    }
  }
  if (is_emission(family)) {
    return(map_state_arrays(family, function(values) stats::setNames(rep_len(values, n), states)))
  }
  components <- family[["components"]] %||% 2L
  if (family$name == "normal_mixture" && !is_pieces(x) && NCOL(x) > 1) {
    family$name <- "mvnormal_mixture"
  }
  new_emission(
    family$name,
    switch(
      family$name,
      categorical = {
        symbols <- symbols_in(one_column(x, label))
        check_size(as.double(n) * length(symbols), "The emission matrix")
        list(
          prob = filled(
            1 / length(symbols),
            if (length(symbols) > 0) symbols else stop_unobserved(label)
          )
        )
      },
      normal_mixture = list(
        weight = filled(1 / components, components),
        mean = filled(0, components),
        sd = filled(1, components)
      ),
      mvnormal = ,
      mvnormal_mixture = blank_multivariate(x, family, components, filled, label, obs),
      blank_univariate(x, family, filled, label, obs)
    )
  ) |>
    with_outcomes(x)
}

most_variables <- 500

blank_multivariate <- function(x, family, components, filled, label, obs) {
  x <- as.matrix(whole(as_numbers(x, label, obs)))
  if (ncol(x) > most_variables) {
    abort(
      "data",
      label,
      " has ",
      big(ncol(x)),
      " columns, and a multivariate normal may have ",
      most_variables,
      ".",
      hint = "If each row is a sequence, pass a list of the rows: `asplit(as.matrix(data), 1)`."
    )
  }
  variables <- if (!anyDuplicated(colnames(x))) full_names(colnames(x))
  covariance <- family[["covariance"]] %||% "full"
  sigma <- lapply(filled(1), function(...) diag(ncol(x)))
  if (family$name == "mvnormal") {
    return(list(mean = filled(0, variables %||% ncol(x)), sigma = sigma, covariance = covariance))
  }
  list(
    weight = filled(1 / components, components),
    mean = filled(0, components, variables %||% ncol(x)),
    sigma = lapply(sigma, function(one) rep(list(one), components)),
    covariance = covariance
  )
}

blank_univariate <- function(x, family, filled, label, obs) {
  known <- univariate_families[[family$name]]
  fields <- lapply(known$links, function(link) filled(0.5))
  zero_mass <- family[["zero_mass"]]
  if (family$name == "binomial") {
    fields$size <- family[["size"]] %||% binomial_size(x, label, obs)
  } else if (is.null(zero_mass) && known$support %in% c("positive", "unit")) {
    zero_mass <- summarize(as_numbers(one_column(x, label), label, obs), NULL)[["min", 1]] == 0
    if (zero_mass) {
      inform(
        label,
        " has exact zeros, so the ",
        family$name,
        " family gets a `zero_mass` in each state."
      )
    }
  }
  c(fields, if (isTRUE(zero_mass)) list(zero_mass = filled(0.1)))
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
      hint = "Use `family = hmm_family(\"binomial\", size = )`, or `cbind(successes, failures) ~ 1`."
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

stop_unobserved <- function(label) {
  abort("data", label, " has no observed values, so there is nothing to fit.")
}

check_responses_observed <- function(spec) {
  for (k in seq_along(emissions_of(spec$model))) {
    own <- spec$emissions[[k]]$inner %||% spec$emissions[[k]]
    label <- response_label(responses_of(spec$model)[[k]], spec$obs)
    is_quick <- is.null(own$design) && !is.null(own$summary)
    is_empty <- if (is_quick) all(own$summary["missing", ] == spec$obs$rows) else !any_observed(own)
    if (is_empty) {
      stop_unobserved(label)
    }
    if (isTRUE(own$lost > 0)) {
      inform(
        counted(own$lost, "row"),
        " of ",
        label,
        " follow a missing value, so their lags are unknown and they count as missing."
      )
    }
    if (own$family == "mvnormal") {
      check_variables(own, emission_labels(emissions_of(spec$model)[[k]]), label)
    }
  }
}

# The first rows nearly always settle it.
any_observed <- function(spec) {
  first <- if (is_pieces(spec[["y"]])) spec$y[[1]] else spec[["y"]]
  head <- replace(spec, "y", list(take(first, seq_len(min(NROW(first), 64)))))
  any(observed_rows(head)) || any(observed_rows(spec))
}

check_variables <- function(spec, names, label) {
  y <- as.matrix(whole(spec$y))
  names <- if (is.null(names)) paste("column", seq_len(ncol(y))) else code(names)
  for (name in names[spec$summary["missing", ] == nrow(y)]) {
    stop_unobserved(paste(name, "of", label))
  }
  dependent <- function(rows) {
    rows <- y[rows[stats::complete.cases(y[rows, ])], , drop = FALSE]
    if (nrow(rows) > ncol(y)) dependent_columns(rows - rep(colMeans(rows), each = nrow(rows)))
  }
  if (!spec$diagonal && ncol(y) > 1 && length(dependent(seq_len(min(nrow(y), 1000)))) > 0) {
    found <- names[dependent(seq_len(nrow(y)))]
    if (length(found) > 0) {
      abort(
        "data",
        listed(found),
        " of ",
        label,
        if (length(found) == 1) " is constant" else " are collinear",
        ", so no covariance matrix fits them.",
        hint = "Drop a column, or use `hmm_family(\"mvnormal\", covariance = \"diagonal\")`."
      )
    }
  }
}

# The columns in one linear dependence among those of `x`, if there is any.
dependent_columns <- function(x) {
  products <- crossprod(x)
  sizes <- sqrt(diag(products))
  if (any(sizes == 0)) {
    return(which(sizes == 0)[1])
  }
  spectrum <- eigen(products / outer(sizes, sizes), symmetric = TRUE)
  if (spectrum$values[ncol(x)] < 1e-13) {
    which(abs(spectrum$vectors[, ncol(x)]) > 1e-6)
  } else {
    integer()
  }
}
