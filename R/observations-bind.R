# Joins sequences that were given apart.

# Joins vectors by their labels, since the integer codes of factors mean nothing across them.
bind_vectors <- function(pieces, arg = "data") {
  if (engine_is_uniform(pieces)) {
    return(unlist(pieces, use.names = FALSE))
  }
  blank <- vapply(pieces, function(x) !is.factor(x) && all(is.na(x)), TRUE)
  pieces[blank] <- lapply(lengths(pieces[blank]), rep, x = NA)
  informative <- pieces[!blank]
  if (length(informative) > 0 && all(vapply(informative, is.factor, TRUE))) {
    levels <- unique(unlist(lapply(informative, levels)))
    return(factor(unlist(lapply(pieces, as.character)), levels))
  }
  if (any(vapply(informative, is_text, TRUE))) {
    return(unlist(lapply(pieces, as.character)))
  }
  is_plain <- vapply(informative, function(x) is.numeric(x) || is.logical(x), TRUE)
  if (all(is_plain)) {
    return(unlist(lapply(pieces, function(x) if (is.object(x)) as.double(x) else x), FALSE, FALSE))
  }
  if (length(unique(lapply(informative, class))) > 1) {
    abort("data", "The sequences in ", code(arg), " hold values of different classes.")
  }
  # Dates and durations keep their class only if the first piece has it.
  pieces[blank] <- lapply(lengths(pieces[blank]), function(n) informative[[1]][rep(NA_integer_, n)])
  do.call(c, unname(pieces))
}

bind_pieces <- function(pieces, arg) {
  widths <- vapply(pieces, NCOL, 1L)
  headers <- lapply(pieces, colnames)
  if (all(widths == 1) && !all(lengths(headers) == 1)) {
    return(bind_vectors(lapply(pieces, function(x) if (is.null(dim(x))) x else x[, 1]), arg))
  }
  in_one_order <- length(unique(headers)) == 1 && all(widths == widths[1])
  if (!in_one_order) {
    check_same_columns(headers, widths, arg)
  } else if (all(vapply(pieces, is.matrix, TRUE))) {
    return(do.call(rbind, lapply(pieces, unclass)))
  }
  column <- function(name) {
    parts <- lapply(pieces, column_of, name)
    if (is.matrix(parts[[1]])) do.call(rbind, parts) else bind_vectors(parts, arg)
  }
  # Positions come first, since names that are blank or repeated cannot pick out a column.
  columns <- blaming("data", sprintf("The sequences in `%s` could not be joined.", arg), {
    lapply(if (in_one_order) seq_len(widths[1]) else headers[[1]], column)
  })
  as_frame(stats::setNames(columns, headers[[1]]))
}

check_same_columns <- function(headers, widths, arg) {
  other <- which(widths != widths[1] | !vapply(headers, setequal, TRUE, headers[[1]]))[1]
  if (!is.na(other)) {
    columns <- function(k) {
      if (is.null(headers[[k]])) {
        counted(widths[k], "unnamed column")
      } else {
        listed(code(headers[[k]]))
      }
    }
    abort(
      "data",
      sprintf("The sequences in `%s` must have the same columns.", arg),
      hint = sprintf("One has %s, and another has %s.", columns(1), columns(other))
    )
  }
}
