# Formulas as expressions: what they name, and what they keep of their surroundings.

is_formula <- function(x) {
  inherits(x, "formula")
}

is_intercept_only <- function(formula) {
  identical(formula[[length(formula)]], 1)
}

# Keeps only what the formula uses of the caller's frames, so that a saved fit stays small.
detach_formula <- function(formula, columns) {
  frame <- environment(formula) %||% globalenv()
  top <- topenv(frame)
  kept <- new.env(parent = top)
  for (name in setdiff(all.names(formula), c(columns, "."))) {
    value <- get0(name, frame)
    is_constant <- name %in% all.vars(formula) && !is.function(value)
    if (!is.null(value) && (is_constant || !identical(value, get0(name, top)))) {
      assign(name, value, kept)
    }
  }
  environment(formula) <- if (length(kept) > 0) kept else top
  formula
}

# The terms of the right side, with `.` written out and without the variables that `-` removed.
expanded_terms <- function(formula, obs) {
  others <- setdiff(colnames(obs$data), c(obs$id_column, obs$used_columns))
  dot <- as_frame(stats::setNames(as.list(others), others), 1)
  # R warns when `-` removes a variable that `.` does not hold.
  expand <- function(...) suppressWarnings(stats::terms(formula, data = dot, ...))
  terms <- stats::delete.response(expand())
  used <- c(which(rowSums(as.matrix(attr(terms, "factors"))) > 0), attr(terms, "offset"))
  if (length(used) == length(attr(terms, "variables")) - 1) {
    return(terms)
  }
  stats::delete.response(stats::terms(stats::formula(expand(simplify = TRUE))))
}

# The names in `terms` that the data must supply. A function's name, such as `t`, is taken for a
# missing column, unless it is passed as in `C(g, contr.sum)`.
column_variables <- function(terms, columns) {
  passed <- later_arguments(terms[[2]])
  is_local <- function(name) {
    value <- get0(name, environment(terms))
    !is.null(value) && (!is.function(value) || name %in% passed)
  }
  Filter(function(name) name %in% columns || !is_local(name), all.vars(terms))
}

# The names that functions, other than operators, get after their first argument.
later_arguments <- function(expr) {
  if (!is.call(expr)) {
    return(NULL)
  }
  arguments <- as.list(expr)[-1]
  is_operator <- is.name(expr[[1]]) && make.names(expr[[1]]) != expr[[1]]
  own <- if (!is_operator) as.character(Filter(is.name, arguments[-1]))
  c(own, unlist(lapply(Filter(is.call, arguments), later_arguments)))
}

# Writes the centre and scale of `data` into each call of scale(), so that other data get the same.
with_fixed_scales <- function(expr, data, frame) {
  if (!is.call(expr)) {
    return(expr)
  }
  for (k in which(vapply(as.list(expr), is.call, TRUE))) {
    expr[[k]] <- with_fixed_scales(expr[[k]], data, frame)
  }
  if (!identical(expr[[1]], quote(scale))) {
    return(expr)
  }
  blaming("data", paste(code(deparse1(expr)), "could not be computed."), {
    stats::makepredictcall(eval(expr, data, frame), match.call(scale, expr))
  })
}
