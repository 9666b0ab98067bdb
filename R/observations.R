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

holds_values <- function(x) {
  typeof(x) %in% c("logical", "integer", "double", "character")
}

is_container <- function(x) {
  holds_values(x) && length(dim(x)) <= 2 || is.data.frame(x)
}

check_container <- function(data, arg) {
  if (is.null(data)) {
    abort("data", code(arg), " is NULL: it has no observations.")
  }
  if (!is_container(data)) {
    abort(
      "data",
      sprintf("`%s` must be a vector, factor, matrix or data frame, or a list of them, ", arg),
      sprintf("not %s.", describe(data))
    )
  }
  if (identical(ncol(data), 0L) && nrow(data) > 0) {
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
  rows <- vapply(pieces, NROW, 1L)
  # An empty sequence need not have the others' columns.
  c(obs, list(data = if (any(rows > 0)) bind_pieces(pieces[rows > 0], arg), lengths = rows))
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
    x <- column_of(data, c(x))
  }
  if (!holds_values(x) || length(x) != rows) {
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
