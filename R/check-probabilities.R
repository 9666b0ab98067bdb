# Checks of parameter arrays, and of rows of probabilities.

# Rows this close to one are taken as they are. The engine allows the same.
exact_row_sum <- 1e-8

is_sparse <- function(x) {
  isS4(x) && methods::is(x, "sparseMatrix")
}

# A vector is one row.
as_matrix <- function(x) {
  if (is.data.frame(x) || isS4(x) && methods::is(x, "Matrix")) {
    as.matrix(x)
  } else if (is.numeric(x) && length(dim(x)) < 2) {
    t(c(x))
  } else {
    x
  }
}

as_numeric_matrix <- function(x, arg) {
  if (missing(x)) {
    stop_missing(arg)
  }
  values <- as_matrix(x)
  if (!is.numeric(values) || !is.matrix(values) || length(values) == 0) {
    stop_argument(arg, "a numeric matrix", x)
  }
  if (is.object(values) || is.integer(values)) array_or_vector(values) else values
}

# `wanted` describes the values for which `is_good` is TRUE, and `cell()` locates an entry.
check_entries <- function(x, arg, wanted, is_good, cell = function(k) cell_of(x, k)) {
  if (isTRUE(all(is_good(c(min(x), max(x)))))) {
    return(x)
  }
  first <- which(is.na(x) | !is_good(x))[1]
  at <- toString(cell(first))
  abort("model", code(arg), " must hold ", wanted, ", but entry [", at, "] is ", x[first], ".")
}

cell_of <- function(x, k) {
  arrayInd(k, dim(x) %||% length(x))
}

check_nonnegative_entries <- function(x, arg, ...) {
  is_good <- function(p) p >= 0 & p < Inf
  check_entries(x, arg, "probabilities, none negative or missing", is_good, ...)
}

# Rounding to two decimals moves each entry by at most 0.005.
rounding_slack <- function(entries) {
  pmin(0.005 * entries, 0.045) + exact_row_sum
}

stop_row_sum <- function(row, values, arg, is_vector, transposed) {
  subject <- if (is_vector) code(arg) else paste("Row", row, "of", code(arg))
  shown <- toString(c(quoted(utils::head(values, 12)), if (length(values) > 12) "..."))
  abort(
    "model",
    sprintf("%s must sum to 1, but (%s) sums to %s.", subject, shown, quoted(sum(values))),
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
  worst <- quoted(sums[which.max(abs(sums - 1))])
  inform("Rescaled ", if (!is_vector) "the rows of ", code(arg), " to sum to 1, from ", worst, ".")
  x / sums
}

check_probability_rows <- function(x, arg) {
  check_row_sums(check_nonnegative_entries(as_numeric_matrix(x, arg), arg), arg)
}

# A row or a column keeps its labels as names.
as_plain_vector <- function(x) {
  stats::setNames(as.double(x), if (sum(dim(x) > 1) < 2) names(drop(x)))
}

check_probability_vector <- function(x, arg) {
  if (!is.numeric(x) || length(x) == 0 || sum(dim(x) > 1) > 1) {
    stop_argument(arg, "a vector of probabilities", x)
  }
  x <- check_nonnegative_entries(as_plain_vector(x), arg)
  stats::setNames(check_row_sums(t(x), arg, is_vector = TRUE)[1, ], names(x))
}
