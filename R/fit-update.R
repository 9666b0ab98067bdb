#' Fit again with changed arguments
#'
#' The fit holds its own data and settings, so this also works on one that was saved. One that began
#' from a given model begins there again.
#'
#' @param object A fit.
#' @param formula. Changes to the formula, as in [update.formula()].
#' @param ... Arguments of [hmm_fit()] to change. `NULL` restores a default, and a `.` in
#'   `transition` or `initial` stands for the terms that it had.
#' @return A new fit.
#' @examples
#' fit <- hmm_fit(waiting ~ 1, faithful, n_states = 2)
#' update(fit, tied = "sd")
#' @export
update.hmmkit_fit <- function(
  object,
  formula., # nolint: object_name_linter.
  ...
) {
  check_fit(object, "object")
  changes <- check_changes(list(...))
  settings <- c(object$settings, progress = interactive())
  if (!missing(formula.)) {
    changes$x <- updated_formulas(settings[["x"]], formula., object)
    if (inherits(settings[["x"]], "hmmkit_model")) {
      settings$start <- settings$x
    }
  }
  for (part in intersect(c("transition", "initial"), names(Filter(is_formula, changes)))) {
    if (is_formula(settings[[part]])) {
      changes[[part]] <- updated_formula(
        settings[[part]],
        object$covariates[[part]],
        changes[[part]]
      )
    }
  }
  if (!is.null(changes[["x"]]) && !describes_model(changes$x)) {
    changes[c("data", "x")] <- list(changes$x, NULL)
  }
  settings[names(changes)] <- changes
  kept <- lengths(settings) > 0 & names(settings) %in% setting_names
  fit_data(settings[kept], changes[["data"]] %||% own_data(object), changes[["cluster"]])
}

check_changes <- function(changes) {
  if (!all(nzchar(rlang::names2(changes)))) {
    abort("argument", "Each change needs the name of an argument of `hmm_fit()`.")
  }
  for (name in setdiff(names(changes), c(setting_names, "data", "cluster"))) {
    hint <- suggestion(name, setting_names, code)
    abort("argument", code(name), " is not an argument of `hmm_fit()`.", hint = hint)
  }
  changes
}

updated_formulas <- function(old, new, fit) {
  if (length(formulas_in(new)) == 0) {
    stop_argument("formula.", "a formula", new)
  }
  if (!is_formula(new)) {
    return(new)
  }
  if (length(formulas_in(old)) == 0) {
    if (length(new) == 3 && !"." %in% all.vars(new[[2]])) {
      return(new)
    }
    old <- lapply(responses_of(fit), implied_formula)
  }
  Map(updated_formula, formulas_in(old), responses_of(fit), list(new))
}

# The formula of a response that was given without one.
implied_formula <- function(response) {
  if (is.null(response$name)) {
    abort("argument", "The fit's response has no name, so the formula must give it, as in `y ~ x`.")
  }
  left <- response$formula[[2]] %||% as.name(response$name)
  stats::as.formula(call("~", left, 1), baseenv())
}

# A new term may use the variables around either formula. `part` has the old one's design.
updated_formula <- function(old, part, new) {
  if ("." %in% all.vars(old) && !is.null(part$design)) {
    old[[length(old)]] <- part$design$terms[[2]]
  }
  formula <- blaming("argument", "The formula cannot be updated.", stats::update(old, new))
  kept <- if (identical(environment(old), topenv(environment(old)))) list() else environment(old)
  environment(formula) <- list2env(as.list(kept), parent = environment(new))
  formula
}
