# Matches a response's values to a model's symbols. Only the distinct values pass through R.

most_symbols <- 1e6

# The values at these rows of a vector or a list of like vectors.
values_at <- function(x, rows) {
  if (!is_pieces(x)) {
    return(unname(c(unclass(x[rows]))))
  }
  lengths <- lengths(x, use.names = FALSE)
  piece <- sequence_at(lengths, rows)
  unlist(Map(.subset2, x[piece], rows - c(0, cumsum(lengths))[piece]), use.names = FALSE)
}

# `keys` are the distinct values as stored, `labels` what they mean, and `rows` where each first is.
distinct_values <- function(x, threads = NULL) {
  rows <- checked(engine_distinct(x, most_symbols, threads))
  if (length(rows) > most_symbols) {
    abort("data", "The data have over ", big(most_symbols), " values, too many for symbols.")
  }
  first <- first_piece(x)
  keys <- values_at(x, rows)
  plain <- !is.object(first) || is.numeric(first)
  labels <- if (plain) {
    keys
  } else if (is.factor(first)) {
    levels(first)[keys]
  } else {
    as.character(x[rows])
  }
  list(keys = keys, labels = labels, rows = rows)
}

# Values that the data may hold, found without hashing them; NULL if there is no such short cut.
likely_values <- function(x, threads) {
  first <- first_piece(x)
  if (is.factor(first)) {
    return(list(keys = seq_along(levels(first)), labels = levels(first)))
  }
  if (!is.numeric(first)) {
    return(NULL)
  }
  summary <- checked(engine_summary(x, threads))
  if (summary[4] == 1 && all(abs(summary[1:2]) < 1e9) && summary[2] - summary[1] < 65536) {
    keys <- as.vector(seq.int(summary[1], summary[2]), typeof(first))
    list(keys = keys, labels = keys)
  }
}

number_labels <- function(x) {
  trimws(formatC(x, digits = 15, format = "fg"))
}

# Hashing thousands of symbols would cost more than a short recursion.
as_positions <- function(numbers, count) {
  is_plain <- is.integer(numbers) && isTRUE(min(numbers, 1L) == 1L && max(numbers, 1L) <= count)
  if (is_plain) numbers else match(numbers, seq_len(count))
}

# Numbers are labels where all the symbols are numbers, and otherwise positions.
match_symbols <- function(labels, symbols, count) {
  if (is.numeric(labels) && is.null(symbols)) {
    return(as_positions(labels, count))
  }
  symbols <- symbols %||% as.character(seq_len(count))
  codes <- if (!is.numeric(labels)) match(as.character(labels), symbols)
  if (!is.null(codes) && !anyNA(codes)) {
    return(codes)
  }
  # Looking for a digit is much quicker than the warning that parsing a letter raises.
  numbers <- if (grepl("[0-9I]", symbols[1], useBytes = TRUE)) parse_numbers(symbols) else NA
  if (anyNA(numbers)) {
    return(codes %||% as_positions(labels, count))
  }
  values <- if (is.character(labels)) parse_numbers(labels) else as.double(labels)
  by_value <- match(signif(values, 15), signif(numbers, 15))
  if (is.null(codes)) by_value else ifelse(is.na(codes), by_value, codes)
}

stop_unknown_symbol <- function(value, row, symbols, label, obs, noun) {
  known <- sprintf("The model's %ss are %s.", noun, listed(quoted(symbols), most = 30))
  abort(
    "data",
    sprintf("%s has a %s that the model does not know: ", label, noun),
    sprintf("%s at %s.", quoted(value, digits = 15), locate(obs, row)),
    hint = c(
      paste(c(known, if (is.character(value)) suggestion(value, symbols)), collapse = " "),
      symbol_remedy(value, symbols),
      # The textbook functions have no such argument.
      if (noun == "symbol" && obs$arg != "O") {
        "Use `unknown = \"missing\"` to treat such values as NA."
      }
    )
  )
}

symbol_remedy <- function(value, symbols) {
  are_counted <- identical(symbols, as.character(seq_along(symbols)))
  if (is.numeric(value) && (are_counted || anyNA(parse_numbers(symbols)))) {
    sprintf("Numbers are taken as positions, from 1 to %s.", length(symbols))
  } else if (!is.character(value) || !is_readable(value)) {
    NULL
  } else if (all(strsplit(substr(value, 1, 60), "")[[1]] %in% symbols)) {
    "To split a string into symbols, use `strsplit(x, \"\")[[1]]`."
  } else if (are_counted) {
    "To use labels, give them as the column names of the emission matrix."
  }
}

# The engine's description of a column of symbols. An empty string is missing unless it is a symbol.
symbol_spec <- function(x, symbols, count, label, obs, options, noun = "symbol") {
  values <- likely_values(x, options$threads)
  codes <- if (!is.null(values)) match_symbols(values$labels, symbols, count)
  if (is.null(codes) || anyNA(codes)) {
    values <- distinct_values(x, options$threads)
    codes <- match_symbols(values$labels, symbols, count)
    unknown <- which(is.na(codes) & !is.na(values$labels) & !values$labels %in% "")[1]
    if (!is.na(unknown) && !identical(options$unknown, "missing")) {
      symbols <- symbols %||% as.character(seq_len(count))
      stop_unknown_symbol(values$labels[unknown], values$rows[unknown], symbols, label, obs, noun)
    }
  }
  codes[is.na(codes)] <- count + 1L
  y <- if (is.null(obs$order)) x else unclass(x)[obs$order]
  list(y = y, keys = values$keys, codes = as.integer(codes), symbols = count)
}

# Each row's position among the symbols of such a description, or NA.
symbol_positions <- function(spec) {
  positions <- spec$codes[match(unclass(whole(spec$y)), spec$keys)]
  replace(positions, positions > spec$symbols, NA)
}

# The symbols to fit: a factor's levels, or the distinct values in an order that no locale changes.
symbols_in <- function(x, threads = NULL) {
  first <- first_piece(x)
  labels <- if (is.factor(first)) levels(first) else distinct_values(x, threads)$labels
  labels <- labels[!is.na(labels) & !labels %in% ""]
  if (!is.factor(first)) {
    labels <- sort(if (is.character(labels)) enc2utf8(labels) else labels, method = "radix")
  }
  unique(if (is.numeric(labels)) number_labels(labels) else as.character(labels))
}
