# Reads a response as numbers, and checks that they lie in its family's support.

# Beyond this, a square overflows.
largest_number <- 1e150

is_text <- function(x) {
  is.character(x) || is.factor(x)
}

is_blank <- function(text) {
  is.na(text) | grepl("^\\s*(NA|NaN)?\\s*$", text, useBytes = TRUE)
}

parse_numbers <- function(text) {
  suppressWarnings(as.numeric(iconv(text, "UTF-8", "ASCII", sub = "?")))
}

# One cell of a vector or matrix and its place, in words.
value_at <- function(x, cell, obs) {
  paste(quoted(as.vector(x[cell]), digits = 15), "at", locate(obs, (cell - 1) %% obs$rows + 1))
}

text_as_numbers <- function(x, label, obs) {
  text <- as.character(x)
  numbers <- parse_numbers(text)
  bad <- which(is.na(numbers) & !is_blank(text))
  if (length(bad) > 0) {
    abort(
      "data",
      sprintf("%s holds text that is not a number: %s.", label, value_at(text, bad[1], obs)),
      hint = c(
        "Read the file again with the right `dec` and `na.strings`, or set such values to NA.",
        "If these are labels, use the categorical family."
      )
    )
  }
  structure(numbers, dim = dim(x), dimnames = dimnames(x))
}

# A numeric vector, matrix or list of vectors, copied only if it has to be converted.
as_numbers <- function(x, label, obs) {
  if (is.data.frame(x)) {
    columns <- Map(as_numbers, x, code(names(x)), list(obs))
    return(do.call(cbind, lapply(columns, unclass)))
  }
  first <- first_piece(x)
  if (is_text(first)) {
    return(text_as_numbers(whole(x), label, obs))
  }
  if (inherits(first, c("difftime", "integer64"))) {
    return(as.double(first))
  }
  if (!is.numeric(first) && !is.logical(first)) {
    abort("data", label, " must hold numbers, not ", describe(first), ".")
  }
  x
}

# Columns of `min`, `max`, `missing` and `whole`, one for each variable.
summarize <- function(x, threads) {
  numbers <- checked(engine_summary(x, threads))
  matrix(numbers, 4, dimnames = list(c("min", "max", "missing", "whole"), NULL))
}

stop_support <- function(x, is_bad, label, obs, wanted, hint = NULL) {
  x <- whole(x)
  first <- which(is_bad(x))[1]
  abort(
    "data",
    sprintf("%s must hold %s, but has %s.", label, wanted, value_at(x, first, obs)),
    hint = hint %||% "Correct it, set it to NA, or choose a family that allows it."
  )
}

# Each rule is a test on a range, and the words for the values that pass it.
support_rules <- function(support, has_zero_mass) {
  rule <- function(is_bad, wanted, hint = NULL) list(is_bad = is_bad, wanted = wanted, hint = hint)
  negative <- rule(function(x) x < 0, "no negative values")
  zero <- if (!has_zero_mass) {
    list(rule(
      function(x) x == 0,
      "positive values",
      "Give the emission a `zero_mass` to allow zeros."
    ))
  }
  c(
    list(rule(function(x) abs(x) > largest_number, "finite numbers, of a size below 1e150")),
    switch(
      support,
      count = list(rule(
        function(x) x < 0 | x != trunc(x) | x > 2^53,
        "counts (whole numbers, none negative)"
      )),
      positive = c(list(negative), zero),
      unit = c(list(negative, rule(function(x) x >= 1, "values below 1")), zero),
      angle = list(rule(
        function(x) abs(x) > 4 * pi,
        "angles in radians",
        "If they are degrees, multiply by pi / 180."
      ))
    )
  )
}

check_support <- function(x, summary, support, has_zero_mass, label, obs) {
  if (all(summary["missing", ] == obs$rows)) {
    return(invisible())
  }
  # A fraction stands for any that the data hold.
  extremes <- c(min(summary["min", ]), max(summary["max", ]))
  if (support == "count" && !all(summary["whole", ] == 1)) {
    extremes <- 0.5
  }
  if (support == "real" && all(abs(extremes) <= largest_number)) {
    return(invisible())
  }
  for (rule in support_rules(support, has_zero_mass)) {
    if (any(rule$is_bad(extremes))) {
      stop_support(x, rule$is_bad, label, obs, rule$wanted, rule$hint)
    }
  }
}
