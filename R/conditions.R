# Messages are pasted, never interpolated, so that users' text stays text.

abort <- function(kind, ..., hint = NULL, fields = list()) {
  message <- c(paste0(...), stats::setNames(as.character(hint), rep("i", length(hint))))
  class <- c(paste0("hmmkit_error_", kind), "hmmkit_error")
  rlang::abort(message, class = class, call = user_call(), !!!fields)
}

warn <- function(..., hint = NULL) {
  rlang::warn(c(paste0(...), i = hint), class = "hmmkit_warning")
}

inform <- function(...) {
  rlang::inform(paste0(...), class = "hmmkit_message")
}

# The call by which the user's code entered the package.
user_call <- function() {
  parents <- sys.parents()
  frame <- sys.nframe()
  found <- frame
  while (frame > 0) {
    home <- environmentName(topenv(environment(sys.function(frame)) %||% baseenv()))
    if (identical(environment(sys.function(frame)), topenv())) {
      found <- frame
    } else if (!home %in% c("hmmkit", "base", "stats")) {
      break
    }
    frame <- if (parents[frame] < frame) parents[frame] else 0
  }
  call <- sys.call(found)
  generic <- get0(".Generic", sys.frame(found), inherits = FALSE)
  if (is.character(generic)) {
    call[[1]] <- as.name(generic)
  }
  call
}

code <- function(x) {
  paste0("`", x, "`")
}

quoted <- function(x, digits = 7) {
  if (is_text(x)) {
    text <- iconv(enc2utf8(as.character(x)), "UTF-8", "UTF-8", sub = "byte")
    encodeString(ifelse(nchar(text) > 60, paste0(substr(text, 1, 57), "..."), text), quote = "\"")
  } else {
    vapply(x, format, "", digits = digits)
  }
}

listed <- function(x, last = "and", most = 12) {
  if (length(x) > most) {
    x <- c(x[seq_len(most)], paste(length(x) - most, "more"))
  }
  if (length(x) < 2) paste(x, collapse = "") else paste(toString(x[-length(x)]), last, x[length(x)])
}

big <- function(x) {
  format(x, big.mark = ",", scientific = any(x >= 1e15, na.rm = TRUE), trim = TRUE)
}

counted <- function(n, noun) {
  paste0(big(n), " ", noun, if (n != 1) "s")
}

describe <- function(x) {
  if (is.null(x)) {
    "NULL"
  } else if (length(dim(x)) > 1) {
    paste("a", paste(dim(x), collapse = " x "), class(x)[1])
  } else if (is.object(x) || !is.vector(x) || is.list(x)) {
    paste("an object of class", quoted(class(x)[1]))
  } else if (length(x) == 1 && is.atomic(x)) {
    quoted(x)
  } else {
    paste("a", mode(x), "vector of length", big(length(x)))
  }
}

# A hint with the closest of `known`, if one is close.
suggestion <- function(given, known, show = quoted) {
  known <- utils::head(known[is_readable(known)], 5000)
  if (length(known) == 0 || !is_readable(given) || nchar(given) > 100) {
    return(NULL)
  }
  distance <- utils::adist(trimws(given), known, ignore.case = TRUE)[1, ]
  distance[startsWith(known, given) & nchar(given) > 3] <- 1
  if (min(distance) <= (nchar(given) - 1) %/% 2) {
    paste0("Did you mean ", show(known[which.min(distance)]), "?")
  }
}

is_readable <- function(text) {
  !is.na(text) & validEnc(text) & Encoding(text) != "bytes"
}

# Runs code of the user's or of another package, and says where an error in it came from.
blaming <- function(kind, what, expr) {
  outcome <- tryCatch(list(value = expr), error = identity)
  if (inherits(outcome, "hmmkit_error")) {
    stop(outcome)
  }
  if (inherits(outcome, "error")) {
    abort(kind, what, hint = conditionMessage(outcome))
  }
  outcome$value
}

# Runs code that can fail only if the fields of a model or a result have been edited by hand.
reading <- function(what, expr) {
  blaming("model", paste("The", what, "has been damaged."), {
    withCallingHandlers(expr, simpleWarning = function(warning) stop(conditionMessage(warning)))
  })
}
