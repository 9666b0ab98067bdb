# The responses of a fit, and their families.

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
  if ("scale" %in% all.names(left) && !is.null(colnames(obs$data))) {
    formula[[2]] <- with_fixed_scales(left, as_data_frame(obs$data), environment(formula))
  }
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
  if (!typeof(family) %in% c("NULL", "character", "list") || is.object(family)) {
    stop_argument("family", "a name such as \"poisson\", or `hmm_family()`", family)
  }
  if (!length(family) %in% c(0, 1, count)) {
    abort(
      "argument",
      sprintf("`family` has %s entries, ", length(family)),
      sprintf("for %s.", counted(count, "response")),
      hint = if (is.list(family)) "Join families that have options with `list()`, not `c()`."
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
  own <- families_of(model)
  asked <- unlist(lapply(as_families(family, length(own)), family_name))
  if (length(asked) > 0 && !identical(unname(asked), own)) {
    abort(
      "argument",
      sprintf("`family` is %s, but the start has %s.", listed(quoted(asked)), listed(quoted(own)))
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
      sprintf("`start` has %s, ", counted(length(emissions), "response")),
      sprintf("but `x` has %s.", length(names))
    )
  }
  unname(if (setequal(names(emissions), names)) emissions[names] else emissions)
}

# A start's one response is whichever column is left over. The fit remembers which that was, so
# that new data may have further columns.
with_response_name <- function(model, obs) {
  if (NCOL(obs$data) > 1 && is.null(responses_of(model)[[1]]$name)) {
    name <- colnames(unnamed_response(obs, covariate_names(model)))
    if (length(name) == 1) {
      model$responses <- list(replace(responses_of(model)[[1]], "name", name))
    }
  }
  model
}

response_variables <- function(formula) {
  if (is_formula(formula) && length(formula) == 3) all.vars(formula[[2]])
}
