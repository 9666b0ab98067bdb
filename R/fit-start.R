# A start that the user gives, which may be an earlier fit.

given_start <- function(settings, control) {
  from_x <- inherits(settings[["x"]], "hmmkit_model")
  start <- if (from_x) settings$x else settings[["start"]]
  if (is.null(start)) {
    return(NULL)
  }
  check_model(start, if (from_x) "x" else "start")
  if (!is.null(start[["constraints"]])) {
    check_constraints(start, if (from_x) "x" else "start")
  }
  n <- length(start$states)
  asked <- settings[["n_states"]] %||% n
  clashes <- c(
    start = from_x && !is.null(settings[["start"]]),
    n_starts = !identical(control$n_starts %||% 1L, 1L),
    n_states = !is_number(asked) || asked != n
  )
  for (arg in names(which(clashes))) {
    abort(
      "argument",
      code(arg),
      " does not agree with the given model.",
      hint = paste0("That is the one start, and has ", counted(n, "state"), ".")
    )
  }
  if (control$max_iter > 0) with_edges_freed(start) else start
}

# EM cannot leave the edge of a parameter's range, so an estimate there moves in by too little to
# change the likelihood.
with_edges_freed <- function(start) {
  if (is.null(start[["constraints"]])) {
    return(start)
  }
  blocks <- model_blocks(start)
  parameters <- flatten(blocks)
  links <- block_links(blocks)
  is_free <- !seq_along(links) %in% c(start$constraints$structural, start$constraints$fixed)
  parameters[is_free & parameters %in% 0 & (is_probability(links) | links == "log")] <- 1e-30
  parameters[is_free & parameters %in% 1 & links == "logit"] <- 1 - 1e-12
  unflatten(start, parameters, blocks)
}

# A fit that is the start hands on its constraints. What it knew of its rows goes with its own
# `data`, or with columns of the same names.
with_inherited_settings <- function(settings, data) {
  own <- check_fit(settings$x, "x")$settings
  applies <- function(value) {
    is.null(data) || rlang::is_string(value) && (is.function(data) || value %in% colnames(data))
  }
  of_rows <- Filter(applies, own[names(own) %in% c("id", "weights", "known_states")])
  # A formula is already part of the model.
  of_model <- own[names(own) %in% c("fixed", "tied", "pseudocount", "initial")]
  inherited <- c(of_rows, Filter(Negate(is_formula), of_model))
  c(settings, inherited[!names(inherited) %in% names(settings)])
}
