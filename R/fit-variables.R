# As in glm(), a formula may use vectors that are not in the data. They join the fit's own copy.

gather_variables <- function(settings, data) {
  parts <- settings[names(settings) %in% c("x", "transition", "initial")]
  parts <- parts[lengths(lapply(parts, formulas_in)) > 0]
  if (length(parts) == 0 || !is.null(data) && !is.data.frame(data)) {
    return(list(settings = settings, data = data))
  }
  found <- list2env(as.list(data)[nzchar(names(data))], parent = emptyenv())
  for (part in names(parts)) {
    formulas <- lapply(Filter(is_formula, formulas_in(parts[[part]])), gather_formula, found)
    if (is_formula(parts[[part]])) {
      settings[[part]] <- formulas[[1]]
    } else if (length(formulas) == length(parts[[part]])) {
      settings[[part]] <- formulas
    }
  }
  added <- as.list(found, all.names = TRUE)[sort(setdiff(names(found), names(data)))]
  rows <- nrow(data) %||% max(vapply(added, NROW, 1L), 0)
  added <- Filter(function(x) NROW(x) == rows, added)
  list(
    settings = settings,
    data = if (length(added) == 0) data else as_frame(c(as.list(data), added), rows)
  )
}

is_variable <- function(x) {
  is.atomic(x) && NROW(x) > 1
}

# Puts the formula's outside vectors in `found`.
gather_formula <- function(formula, found) {
  frame <- environment(formula) %||% globalenv()
  formula[-1] <- lapply(as.list(formula)[-1], with_bare_columns, frame, found)
  for (name in setdiff(all.vars(formula), names(found))) {
    value <- get0(name, frame)
    if (is_variable(value)) {
      found[[name]] <- value
    }
  }
  formula
}

# Whether `expr` is `table$x`, `table[["x"]]` or `table[, "x"]`, with a table from outside the data.
picks_a_column <- function(expr, frame, found) {
  if (!rlang::is_call(expr, c("[[", "["))) {
    return(identical(expr[[1]], quote(`$`)))
  }
  has_every_row <- length(expr) == 3 || identical(expr[[3]], rlang::missing_arg())
  table <- if (!any(all.vars(expr) %in% names(found)) && is.name(expr[[2]])) {
    get0(as.character(expr[[2]]), frame)
  }
  has_every_row && is.list(table) && !identical(expr[[length(expr)]], rlang::missing_arg())
}

# Such a column becomes plain `x`, since it would otherwise ignore new data.
with_bare_columns <- function(expr, frame, found) {
  if (!is.call(expr)) {
    return(expr)
  }
  if (!picks_a_column(expr, frame, found)) {
    for (k in which(vapply(as.list(expr), is.call, TRUE))) {
      expr[[k]] <- with_bare_columns(expr[[k]], frame, found)
    }
    return(expr)
  }
  label <- deparse1(expr)
  value <- blaming("data", paste(code(label), "could not be found."), eval(expr, frame))
  if (!is_variable(value)) {
    return(value %||% abort("data", code(label), " is NULL."))
  }
  index <- expr[[length(expr)]]
  index <- if (rlang::is_call(expr, "$")) as.character(index) else eval(index, frame)
  name <- if (rlang::is_string(index)) index else label
  if (!identical(found[[name]] %||% value, value)) {
    name <- label
  }
  found[[name]] <- value
  as.name(name)
}
