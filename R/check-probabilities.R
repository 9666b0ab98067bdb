# Checks of parameter arrays, and of rows of probabilities.

# Rows this close to one are taken as they are. The engine allows the same.
exact_row_sum <- 1e-8

is_sparse <- function(x) {
  isS4(x) && methods::is(x, "sparseMatrix")
}

as_numeric_matrix <- function(x, arg) {
  if (missing(x)) {
    stop_missing(arg)
  }
  given <- x
  if (is.data.frame(x) || isS4(x) && methods::is(x, "Matrix")) {
    x <- as.matrix(x)
  }
  if (is.numeric(x) && length(dim(x)) < 2) {
    x <- t(c(x))
  }
  if (!is.numeric(x) || !is.matrix(x) || length(x) == 0) {
    stop_argument(arg, "a numeric matrix", given)
  }
  if (is.object(x) || is.integer(x)) matrix(as.double(x), nrow(x), dimnames = dimnames(x)) else x
}

# `wanted` describes the values for which `is_good` is TRUE.
check_entries <- function(x, arg, wanted, is_good) {
  if (isTRUE(all(is_good(c(min(x), max(x)))))) {
    return(x)
  }
  first <- which(is.na(x) | !is_good(x))[1]
  at <- if (length(dim(x)) > 1) toString(arrayInd(first, dim(x))) else first
  abort("model", code(arg), " must hold ", wanted, ", but entry [", at, "] is ", x[first], ".")
}

check_nonnegative_entries <- function(x, arg) {
  check_entries(x, arg, "probabilities, none negative or missing", function(p) p >= 0 & p < Inf)
}

# Rounding to two decimals moves each entry by at most 0.005.
rounding_slack <- function(entries) {
  pmin(0.005 * entries, 0.045) + exact_row_sum
}

stop_row_sum <- function(row, values, arg, is_vector, transposed) {
  abort(
    "model",
    if (is_vector) code(arg) else paste("Row", row, "of", code(arg)),
    " must sum to 1, but (",
    listed(quoted(values), last = "and"),
    ") sums to ",
    quoted(sum(values)),
    ".",
    hint = if (transposed) {
      "Its columns sum to 1, so it looks transposed: each row must be one state. Use `t()`."
    }
  )
}

# `x` is a dense or sparse matrix.
check_row_sums <- function(x, arg, is_vector = FALSE) {
  sums_of <- if (isS4(x)) Matrix::rowSums else rowSums
  sums <- sums_of(x)
  if (all(abs(sums - 1) < exact_row_sum)) {
    return(x)
  }
  far <- which(abs(sums - 1) > rounding_slack(sums_of(x > 0)))
  if (length(far) > 0) {
    columns <- if (isS4(x)) Matrix::colSums(x) else colSums(x)
    transposed <- !is_vector && all(abs(columns - 1) <= rounding_slack(nrow(x)))
    stop_row_sum(far[1], x[far[1], ], arg, is_vector, transposed)
  }
  inform(
    "Rescaled ",
    if (!is_vector) "the rows of ",
    code(arg),
    " to sum to 1, from ",
    quoted(sums[which.max(abs(sums - 1))]),
    "."
  )
  x / sums
}

check_probability_rows <- function(x, arg) {
  check_row_sums(check_nonnegative_entries(as_numeric_matrix(x, arg), arg), arg)
}

check_probability_vector <- function(x, arg) {
  if (!is.numeric(x) || length(x) == 0 || sum(dim(x) > 1) > 1) {
    stop_argument(arg, "a vector of probabilities", x)
  }
  x <- check_nonnegative_entries(c(drop(x)) + 0, arg)
  stats::setNames(check_row_sums(t(x), arg, is_vector = TRUE)[1, ], names(x))
}

check_labels <- function(labels, what) {
  if (anyNA(labels) || anyDuplicated(labels)) {
    odd <- labels[is.na(labels) | duplicated(labels)][1]
    abort("model", what, " must be distinct and not missing, but one is ", quoted(odd), ".")
  }
  labels
}

# `rbind(a, c(1, 2))` names some rows by accident; only a full set of names counts.
full_names <- function(labels) {
  if (!any(labels == "", na.rm = TRUE)) labels
}

# The order that puts `labels` in the order of `states`.
match_states <- function(labels, states, what) {
  if (is.null(labels) || is.null(states) || identical(labels, states)) {
    return(NULL)
  }
  if (!setequal(labels, states) || length(labels) != length(states)) {
    abort(
      "model",
      "The names of ",
      what,
      " (",
      listed(quoted(labels)),
      ") are not the states' names (",
      listed(quoted(states)),
      ")."
    )
  }
  match(states, labels)
}

# Indexes the first dimension of a vector, list, matrix, array or data frame.
take <- function(x, index) {
  if (is.null(index)) {
    return(x)
  }
  switch(max(length(dim(x)), 1), x[index], x[index, , drop = FALSE], x[index, , , drop = FALSE])
}

first_names <- function(x) {
  full_names(if (is.null(dim(x))) names(x) else dimnames(x)[[1]])
}
