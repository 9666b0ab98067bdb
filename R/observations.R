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
      code(arg),
      " must be a vector, factor, matrix or data frame, or a list of them, not ",
      describe(data),
      "."
    )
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
bind_vectors <- function(pieces, arg) {
  informative <- Filter(function(x) !is.logical(x) || !all(is.na(x)), pieces)
  if (length(informative) > 0 && all(vapply(informative, is.factor, TRUE))) {
    levels <- unique(unlist(lapply(informative, levels)))
    return(factor(unlist(lapply(pieces, as.character)), levels))
  }
  is_text <- vapply(informative, function(x) is.character(x) || is.factor(x), TRUE)
  if (any(is_text)) {
    pieces <- lapply(pieces, as.character)
  }
  do.call(c, unname(lapply(pieces, function(x) if (is.numeric(x)) as.vector(x) else x)))
}

bind_pieces <- function(pieces, arg) {
  widths <- vapply(pieces, NCOL, 1L)
  headers <- lapply(pieces, colnames)
  if (all(widths == 1) && !all(lengths(headers) == 1)) {
    return(bind_vectors(lapply(pieces, function(x) if (is.null(dim(x))) x else x[, 1]), arg))
  }
  alike <- widths == widths[1] & vapply(headers, setequal, TRUE, headers[[1]])
  if (!all(alike)) {
    abort(
      "data",
      "The sequences in ",
      code(arg),
      " must have the same columns, but number ",
      which(!alike)[1],
      " differs from the first."
    )
  }
  column <- function(name) {
    parts <- lapply(pieces, function(x) if (is.data.frame(x)) x[[name]] else x[, name])
    if (is.matrix(parts[[1]])) do.call(rbind, parts) else bind_vectors(parts, arg)
  }
  if (is.null(headers[[1]])) {
    return(do.call(cbind, lapply(seq_len(widths[1]), column)))
  }
  as_frame(lapply(stats::setNames(nm = headers[[1]]), column))
}

# Unlike data.frame(), this keeps names and matrix columns as they are.
as_frame <- function(columns, rows = NROW(columns[[1]])) {
  structure(columns, class = "data.frame", row.names = .set_row_names(rows))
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
        code(arg),
        " names ",
        quoted(x),
        ", which is not a column of the data.",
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

table_observations <- function(data, id, arg) {
  if (is.null(id) || NROW(data) == 0) {
    return(list(data = data, lengths = NROW(data)))
  }
  ids <- per_row(id, data, NROW(data), "id")
  groups <- checked(engine_group(if (is.matrix(ids)) c(ids) else ids))
  labels <- as.character(ids[groups$first])
  if (anyNA(labels) || any(labels == "")) {
    row <- groups$first[is.na(labels) | labels == ""][1]
    abort("data", "`id` is missing in row ", row, ", so that row belongs to no sequence.")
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
  sequence <- findInterval(sorted - 1, cumsum(obs$lengths)) + 1
  position <- sorted - first_rows(obs)[sequence] + 1 + (obs$passed %||% 0)
  plain <- function(x) format(x, scientific = FALSE)
  if (length(obs$lengths) == 1 && is.null(obs$ids) && !isTRUE(obs$as_list)) {
    return(paste0(
      "position ",
      plain(position),
      if (is.null(obs$passed)) paste0(" (row ", plain(row), ")")
    ))
  }
  paste0(
    "position ",
    plain(position),
    " of sequence ",
    quoted(sequence_labels(obs)[sequence]),
    if (!isTRUE(obs$as_list)) paste0(" (row ", plain(row), ")")
  )
}

# The data that a function on a model works on. A fit brings its own, and its id column.
model_observations <- function(model, data, id) {
  if (!is.null(data) || !inherits(model, "hmmkit_fit")) {
    own_id <- model$settings[["id"]]
    has_own_id <- is.null(id) && rlang::is_string(own_id) && own_id %in% colnames(data)
    return(as_observations(data, if (has_own_id) own_id else id))
  }
  if (is.null(model[["data"]])) {
    abort("data", "This fit does not hold the data that it was fitted on.", hint = "Pass `data`.")
  }
  obs <- as_observations(model$data, id %||% model$settings[["id"]])
  with_row_extras(obs, model$settings$known_states, if (is.null(id)) model$settings[["weights"]])
}

with_row_extras <- function(obs, known_states, weights) {
  if (!is.null(known_states)) {
    known <- if (is_pieces(known_states)) bind_vectors(known_states) else known_states
    obs$known <- per_row(known, obs$data, obs$rows, "known_states")
    obs$used_columns <- if (rlang::is_string(known)) known
  }
  if (!is.null(weights)) {
    obs$weights <- check_weights(weights, obs)
    obs$used_columns <- c(obs$used_columns, if (is.character(weights)) weights)
  }
  obs
}

check_weights <- function(weights, obs) {
  if (is.character(weights)) {
    by_row <- in_sequence_order(per_row(weights, obs$data, obs$rows, "weights"), obs)
    weights <- by_row[pmin(first_rows(obs), obs$rows)]
    if (!identical(rep(weights, obs$lengths), by_row)) {
      abort("data", "The column of `weights` must be constant within each sequence.")
    }
  }
  if (!is.numeric(weights) || length(weights) != length(obs$lengths)) {
    wanted <- paste("a number for each sequence, so", length(obs$lengths), "in all")
    stop_argument("weights", wanted, weights)
  }
  if (!is.null(obs$ids) && !is.null(full_names(names(weights)))) {
    weights <- weights[as.character(obs$ids)]
  }
  if (!isTRUE(all(weights >= 0 & weights < 1e15) && any(weights > 0))) {
    abort(
      "argument",
      "`weights` must be finite, none negative or missing, and not all zero.",
      hint = if (!is.null(names(weights))) "Named weights are matched to the ids of the sequences."
    )
  }
  as.double(weights)
}
