# Tables for students. They are printed from logs, so a tiny probability never shows as 0.

most_printed_steps <- 20

format_from_log <- function(logs, digits = 6) {
  text <- trimws(formatC(exp(logs), digits = digits, format = "g"))
  tiny <- which(logs < -690 & logs > -Inf)
  exponent <- floor(logs[tiny] / log(10))
  mantissa <- signif(exp(logs[tiny] - exponent * log(10)), digits)
  carry <- mantissa >= 10
  text[tiny] <- sprintf("%se%.0f", mantissa / 10^carry, exponent + carry)
  text
}

# Prints the first and last rows of a table. `cells(rows)` gives those rows as text.
print_rows <- function(count, cells) {
  half <- most_printed_steps / 2
  long <- count > most_printed_steps + 10
  text <- cells(if (long) c(seq_len(half), count - half + seq_len(half)) else seq_len(count))
  if (long) {
    text <- rbind(text[seq_len(half), , drop = FALSE], "...", text[-seq_len(half), , drop = FALSE])
  }
  rownames(text) <- rep("", nrow(text))
  print(text, quote = FALSE, right = TRUE)
}

print_steps <- function(x, title, logs, digits, extra = function(rows) NULL) {
  say(title)
  print_rows(nrow(logs), function(rows) {
    cells <- matrix(format_from_log(logs[rows, ], digits), length(rows))
    colnames(cells) <- paste("state", colnames(logs))
    cbind(t = rows, O = paste(attr(x, "observed")[rows]), cells, extra(rows))
  })
}

print_logs <- function(title, logs, digits) {
  say("\n", title)
  print(
    array(format_from_log(logs, digits), dim(logs), dimnames(logs)),
    quote = FALSE,
    right = TRUE
  )
}

print_probability <- function(label, log, digits) {
  say("\n", label, " = ", format_from_log(log, digits), "  (log ", format(log, digits = 10), ")")
}

# Evaluates `printing` once `digits` is known to be sound.
print_result <- function(x, digits, printing) {
  check_digits(digits)
  reading("result", printing)
  invisible(x)
}

#' @export
print.hmmkit_forward <- function(x, digits = 6, ...) {
  print_result(x, digits, {
    print_steps(x, "Forward: alpha[t](i) = P(O[1..t], state i at t)", x$log_alpha, digits)
    print_probability("P(O) = sum of the last row", x$loglik, digits)
  })
}

#' @export
print.hmmkit_backward <- function(x, digits = 6, ...) {
  print_result(x, digits, {
    print_steps(x, "Backward: beta[t](i) = P(O[t+1..T] | state i at t)", x$log_beta, digits)
    print_probability("P(O) = sum of pi(i) b(i, O[1]) beta[1](i)", x$loglik, digits)
  })
}

#' @export
print.hmmkit_viterbi <- function(x, digits = 6, ...) {
  pointers <- function(rows) {
    psi <- matrix(c("-", levels(x$path))[x$psi[rows, ] + 1], length(rows))
    colnames(psi) <- paste("psi", levels(x$path))
    cbind(psi, path = as.character(x$path[rows]))
  }
  title <- "Viterbi: delta[t](i) = P(best path to state i at t, O[1..t]); psi = the state before"
  print_result(x, digits, {
    print_steps(x, title, x$log_delta, digits, pointers)
    print_probability("P(best path, O)", x$log_prob, digits)
  })
}

#' @export
print.hmmkit_posterior <- function(x, digits = 6, ...) {
  print_result(x, digits, {
    logs <- x$log_gamma
    print_steps(x, "Posterior: gamma[t](i) = P(state i at t | O)", logs, digits)
    counts <- rbind(
      visits = log_column_sums(logs),
      departures = log_column_sums(logs[-nrow(logs), , drop = FALSE])
    )
    colnames(counts) <- paste("state", colnames(logs))
    print_logs("Expected counts", counts, digits)
    print_logs("Expected transitions, the sum of xi[t, i, j] over t", x$log_transitions, digits)
  })
}

#' @export
print.hmmkit_paths <- function(x, digits = 6, ...) {
  check_digits(digits)
  # Subsetting keeps the attribute whole, and the row names then say which logs remain.
  logs <- attr(x, "log_prob")
  logs <- if (is.numeric(logs)) logs[match(rownames(x), seq_along(logs))]
  if (length(logs) == 0 || !identical(exp(logs), x[["prob"]])) {
    reading("result", print.data.frame(x, digits = digits, ...))
    return(invisible(x))
  }
  steps <- function(rows) {
    do.call(cbind, lapply(x[names(x) != "prob"], function(states) as.character(states[rows])))
  }
  cells <- function(rows) cbind(steps(rows), prob = format_from_log(logs[rows], digits))
  print_result(x, digits, {
    say(counted(nrow(x), "path"), ", each with prob = P(path, O)")
    print_rows(nrow(x), cells)
    print_probability("Sum", log_sum(logs), digits)
    if (max(logs) > -Inf) {
      best <- paste(steps(which.max(logs)), collapse = " ")
      say("Best path: ", best, ", with prob ", format_from_log(max(logs), digits))
    }
  })
}

#' @export
print.hmmkit_baum_welch <- function(x, digits = 6, ...) {
  print_result(x, digits, {
    outcome <- if (x$converged) "converged" else "stopped"
    logliks <- quoted(c(x$trace[1], x$loglik), digits = 10)
    say("Baum-Welch ", outcome, " after ", counted(x$iterations, "iteration"))
    say("Log-likelihood: ", logliks[1], " at the start, ", logliks[2], " now")
    states <- rownames(x$A) %||% rownames(x$B) %||% names(x$pi) %||% seq_along(x$pi)
    symbols <- colnames(x$B) %||% seq_len(ncol(x$B))
    say("\npi")
    print_corner(t(x$pi), digits, TRUE, labels = list("", states))
    say("\nA")
    print_corner(x$A, digits, TRUE, labels = list(from = states, to = states))
    say("\nB")
    print_corner(x$B, digits, TRUE, labels = list(state = states, symbol = symbols))
  })
}
