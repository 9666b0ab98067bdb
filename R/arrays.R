# Vectors, matrices, data frames and lists of like vectors, handled alike.

# Indexes the first dimension of a vector, list, matrix, array or data frame.
take <- function(x, index) {
  if (is.null(index)) {
    return(x)
  }
  switch(max(length(dim(x)), 1), x[index], x[index, , drop = FALSE], x[index, , , drop = FALSE])
}

evenly_spaced <- function(x, most) {
  x[unique(round(seq(1, length(x), length.out = most)))]
}

row_maxima <- function(x) {
  x[cbind(seq_len(nrow(x)), max.col(x, "first"))]
}

# Unlike data.frame(), this keeps names and matrix columns as they are.
as_frame <- function(columns, rows = NROW(columns[[1]])) {
  structure(columns, class = "data.frame", row.names = .set_row_names(rows))
}

# The columns of a matrix, or one vector, as a list.
named_columns <- function(x, names) {
  columns <- if (is.matrix(x)) lapply(seq_len(ncol(x)), function(k) unname(x[, k])) else list(x)
  stats::setNames(columns, names)
}

column_of <- function(data, name) {
  if (is.data.frame(data)) .subset2(data, name) else data[, name]
}

is_pieces <- function(x) {
  is.list(x) && !is.data.frame(x)
}

# What a list of like vectors holds, without joining them.
first_piece <- function(x) {
  if (is_pieces(x)) x[[1]] else x
}

# A list of like vectors as one.
whole <- function(x) {
  if (is_pieces(x)) unlist(x, use.names = FALSE) else x
}
