# Data as the user holds them, with what is needed to split them into sequences and to put results
# back in their order. The data are not copied, unless a list's elements differ in type.
#
# `data` is a vector, matrix or data frame, or a list of like vectors. `lengths` are the sequences'.
# `order` sorts the rows by sequence, and is NULL if they already are.

as_observations <- function(data, id = NULL, arg = "data") {
  obs <- if (is.list(data) && !is.data.frame(data) && !inherits(data, "POSIXlt")) {
    list_observations(data, id, arg)
  } else {
    table_observations(check_container(data, arg), id, arg)
  }
  obs$rows <- sum(as.double(obs$lengths))
  if (obs$rows == 0) {
    abort("data", code(arg), " is empty: it has no observations.")
  }
  if (obs$rows > .Machine$integer.max) {
    abort("memory", code(arg), " has ", big(obs$rows), " rows, and the limit is 2^31 - 1.")
  }
  obs$arg <- arg
  obs
}

check_container <- function(data, arg) {
  usable <- typeof(data) %in% c("logical", "integer", "double", "character") || is.data.frame(data)
  if (is.null(data)) {
    abort("data", code(arg), " is NULL: it has no observations.")
  }
  if (!usable || length(dim(data)) > 2) {
    abort(
      "data",
      sprintf("`%s` must be a vector, factor, matrix or data frame, or a list of them, ", arg),
      sprintf("not %s.", describe(data))
    )
  }
  if (length(dim(data)) == 2 && ncol(data) == 0 && nrow(data) > 0) {
    abort("data", code(arg), " is empty: it has no columns.")
  }
  if (length(dim(data)) == 1) {
    dim(data) <- NULL
  }
  if (is.data.frame(data) && !identical(class(data), "data.frame")) as.data.frame(data) else data
}

list_observations <- function(data, id, arg) {
  if (!is.null(id)) {
    abort("argument", "`id` cannot be used with a list, whose elements are already the sequences.")
  }
  obs <- list(as_list = TRUE, ids = names(data))
  attributes(data) <- NULL
  if (engine_is_uniform(data)) {
    return(c(obs, list(data = data, lengths = lengths(data))))
  }
  pieces <- lapply(seq_along(data), function(k) {
    check_container(data[[k]], paste0(arg, "[[", k, "]]"))
  })
  c(obs, list(data = bind_pieces(pieces, arg), lengths = vapply(pieces, NROW, 1L)))
}

# Joins vectors by their labels, since the integer codes of factors mean nothing across them.
bind_vectors <- function(pieces, arg = "data") {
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
  # An empty sequence need not have the others' columns.
  pieces <- pieces[vapply(pieces, NROW, 1L) > 0]
  if (length(pieces) == 0) {
    return(logical())
  }
  widths <- vapply(pieces, NCOL, 1L)
  headers <- lapply(pieces, colnames)
  if (all(widths == 1) && !all(lengths(headers) == 1)) {
    return(bind_vectors(lapply(pieces, function(x) if (is.null(dim(x))) x else x[, 1]), arg))
  }
  alike <- widths == widths[1] & vapply(headers, setequal, TRUE, headers[[1]])
  if (!all(alike)) {
    columns <- function(k) listed(code(headers[[k]] %||% seq_len(widths[k])))
    abort(
      "data",
      sprintf("The sequences in `%s` must have the same columns.", arg),
      hint = sprintf("One has %s, and another has %s.", columns(1), columns(which(!alike)[1]))
    )
  }
  column <- function(name) {
    parts <- lapply(pieces, column_of, name)
    if (is.matrix(parts[[1]])) do.call(rbind, parts) else bind_vectors(parts, arg)
  }
  if (is.null(headers[[1]])) {
    return(do.call(rbind, pieces))
  }
  # Names that are blank or repeated cannot pick out a column.
  by_position <- all(vapply(headers, identical, TRUE, headers[[1]]))
  columns <- blaming("data", sprintf("The sequences in `%s` could not be joined.", arg), {
    lapply(if (by_position) seq_len(widths[1]) else headers[[1]], column)
  })
  as_frame(stats::setNames(columns, headers[[1]]))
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
  if (is.data.frame(data)) data[[name]] else data[, name]
}

# `x` names a column of `data`, or has a value for each row.
per_row <- function(x, data, rows, arg) {
  if (rlang::is_string(x) && (rows != 1 || x %in% colnames(data))) {
    if (!x %in% colnames(data)) {
      abort(
        "data",
        sprintf("`%s` names %s, which is not a column of the data.", arg, quoted(x)),
        hint = suggestion(x, as.character(colnames(data)))
      )
    }
    x <- column_of(data, x)
  }
  if (!typeof(x) %in% c("logical", "integer", "double", "character") || length(x) != rows) {
    stop_argument(arg, paste("a column name, or a vector of", counted(rows, "value")), x)
  }
  x
}

is_missing_id <- function(ids) {
  if (is_text(ids)) as.character(ids) %in% c(NA, "") else is.na(ids)
}

table_observations <- function(data, id, arg) {
  if (is.null(id) || NROW(data) == 0) {
    return(list(data = data, lengths = NROW(data)))
  }
  ids <- per_row(id, data, NROW(data), "id")
  groups <- checked(engine_group(if (is.matrix(ids)) c(ids) else ids))
  labels <- ids[groups$first]
  gaps <- groups$first[is_missing_id(labels)]
  if (length(gaps) > 0) {
    abort("data", "`id` is missing in row ", gaps[1], ", so that row belongs to no sequence.")
  }
  # The engine compares strings by address, and one text in two encodings has two.
  if (is.character(ids) && anyDuplicated(labels)) {
    groups <- checked(engine_group(match(ids, labels)))
  }
  list(
    data = data,
    lengths = groups$lengths,
    order = groups$order,
    ids = ids[groups$first],
    id_column = if (rlang::is_string(id) && id %in% colnames(data)) id
  )
}

is_pieces <- function(x) {
  is.list(x) && !is.data.frame(x)
}

# A list of like vectors as one.
whole <- function(x) {
  if (is_pieces(x)) unlist(x, use.names = FALSE) else x
}
