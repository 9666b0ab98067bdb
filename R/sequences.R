# Moves between the order of the input and the order of its sequences.

in_sequence_order <- function(x, obs) {
  take(x, obs$order)
}

in_input_order <- function(x, obs) {
  if (is.null(obs$order)) {
    return(x)
  }
  inverse <- integer(obs$rows)
  inverse[obs$order] <- seq_len(obs$rows)
  take(x, inverse)
}

# In sequence order.
first_rows <- function(obs) {
  cumsum(obs$lengths) - obs$lengths + 1L
}

sequence_of_rows <- function(obs) {
  rep(seq_along(obs$lengths), obs$lengths)
}

sequence_at <- function(lengths, rows) {
  findInterval(rows - 1, cumsum(lengths)) + 1
}

# Each row's weight, which is that of its sequence.
row_weights <- function(spec) {
  rep(spec$weights %||% rep(1, length(spec$lengths)), spec$lengths)
}

sequence_labels <- function(obs) {
  obs$ids %||% seq_along(obs$lengths)
}

# Gives rows in sequence order the shape that the input had.
shaped_like_input <- function(x, obs) {
  if (!isTRUE(obs$as_list)) {
    return(in_input_order(x, obs))
  }
  pieces <- Map(
    function(first, size) take(x, seq_len(size) + first - 1L),
    first_rows(obs),
    obs$lengths
  )
  stats::setNames(pieces, obs$ids)
}

# Where a row of the input is, in words.
locate <- function(obs, row) {
  sorted <- if (is.null(obs$order)) row else match(row, obs$order)
  sequence <- sequence_at(obs$lengths, sorted)
  position <- sorted - first_rows(obs)[sequence] + 1 + (obs$passed %||% 0)
  paste0(
    sprintf("position %.0f", position),
    if (has_sequences(obs) || length(obs$lengths) > 1) {
      paste(" of sequence", quoted(sequence_labels(obs)[sequence]))
    },
    if (!isTRUE(obs$as_list) && is.null(obs$passed)) sprintf(" (row %.0f)", row)
  )
}

has_sequences <- function(obs) {
  !is.null(obs$ids) || isTRUE(obs$as_list)
}
