# Checks of single arguments. Each returns the value in the form that the code then uses.

stop_argument <- function(arg, wanted, x, hint = NULL) {
  abort("argument", code(arg), " must be ", wanted, ", not ", describe(x), ".", hint = hint)
}

stop_missing <- function(arg) {
  abort("argument", code(arg), " is missing, and has no default.")
}

stop_unknown_argument <- function(name, known) {
  abort("argument", code(name), " is not an argument.", hint = suggestion(name, known, code))
}

check_no_dots <- function(...) {
  if (...length() == 0) {
    return(invisible())
  }
  name <- c(...names(), "")[1]
  if (is.na(name) || name == "") {
    abort("argument", "There are too many unnamed arguments.", hint = "Name the later ones.")
  }
  known <- setdiff(names(formals(sys.function(sys.parent()))), "...")
  stop_unknown_argument(name, known)
}

# For generics whose callers pass arguments that only some methods know.
check_not_misspelt <- function(...) {
  known <- setdiff(names(formals(sys.function(sys.parent()))), "...")
  for (name in as.character(stats::na.omit(...names()))) {
    if (is_readable(name) && nchar(name) > 3 && any(utils::adist(name, known) <= 2)) {
      stop_unknown_argument(name, known)
    }
  }
}

is_number <- function(x) {
  is.numeric(x) && length(x) == 1 && !is.na(x)
}

check_count <- function(x, arg, least = 1, most = .Machine$integer.max) {
  if (missing(x)) {
    stop_missing(arg)
  }
  if (!is_number(x) || x != trunc(x) || x < least || x > most) {
    stop_argument(arg, paste("a whole number from", least, "to", big(most)), x)
  }
  as.integer(x)
}

check_counts <- function(x, arg) {
  if (!is.numeric(x) || length(x) == 0) {
    stop_argument(arg, "one or more whole numbers", x)
  }
  vapply(as.vector(x), check_count, 1L, arg)
}

check_nonnegative <- function(x, arg) {
  if (!is_number(x) || !is.finite(x) || x < 0) {
    stop_argument(arg, "a finite number, zero or more", x)
  }
  as.double(x)
}

check_flag <- function(x, arg) {
  if (!isTRUE(x) && !isFALSE(x)) {
    stop_argument(arg, "TRUE or FALSE", x)
  }
  isTRUE(x)
}

check_level <- function(level, several = FALSE, arg = "level") {
  sized <- length(level) == 1 || several && length(level) %in% 1:99
  if (!is.numeric(level) || !sized || !isTRUE(all(level > 0 & level < 1))) {
    stop_argument(arg, "between 0 and 1, such as 0.95", level)
  }
  as.double(level)
}

# The whole list of choices, as a default, means the first.
check_choice <- function(x, choices, arg) {
  if (identical(x, choices)) {
    return(choices[1])
  }
  if (!rlang::is_string(x) || !x %in% choices) {
    hint <- if (rlang::is_string(x)) suggestion(x, choices)
    stop_argument(arg, listed(quoted(choices), "or", most = 20), x, hint)
  }
  as.vector(x)
}

check_function <- function(f, arg, optional = TRUE) {
  if (missing(f)) {
    stop_missing(arg)
  }
  if (!is.function(f) && !(optional && is.null(f))) {
    stop_argument(arg, "a function", f)
  }
  f
}

check_threads <- function(threads) {
  threads <- threads %||% getOption("hmmkit.threads")
  if (!is.null(threads)) check_count(threads, "threads")
}

check_format <- function(x, arg) {
  version <- x[["format_version"]]
  if (!is_number(version) || version < 1) {
    abort("format", code(arg), " has lost its `format_version`, so hmmkit cannot read it.")
  }
  if (version != format_version) {
    abort(
      "format",
      sprintf(
        "`%s` is in format %s, and this hmmkit reads format %s.",
        arg,
        version,
        format_version
      ),
      hint = "It was saved by a newer hmmkit: update the package."
    )
  }
}

check_digits <- function(digits) {
  check_count(digits, "digits", most = 15)
}

# Refuses a result that R would build slowly and then fail on.
check_size <- function(cells, what) {
  if (cells > .Machine$integer.max) {
    abort(
      "memory",
      sprintf("%s would have %s cells (%s).", what, big(cells), bytes(8 * cells)),
      hint = paste0("The limit is ", big(.Machine$integer.max), ".")
    )
  }
}

bytes <- function(n) {
  format(structure(n, class = "object_size"), units = "auto", standard = "SI")
}

# Runs R code that makes a large result, giving a failed allocation the package's class.
allocating <- function(what, expr) {
  blaming("memory", paste(what, "does not fit in memory."), expr)
}
