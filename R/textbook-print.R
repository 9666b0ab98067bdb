# Tables for students. They are printed from logs, so a tiny probability never shows as 0.

most_printed_steps <- 20

format_from_log <- function(logs, digits = 6) {
  text <- trimws(formatC(exp(logs), digits = digits, format = "g"))
  tiny <- which(logs < -690 & logs > -Inf)
  exponent <- floor(logs[tiny] / log(10))
  mantissa <- signif(exp(logs[tiny] - exponent * log(10)), digits)
  carry <- mantissa >= 10
  text[tiny] <- paste0(
    mantissa / 10^carry,
    "e",
    format(exponent + carry, scientific = FALSE, trim = TRUE)
  )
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
  digits <- check_count(digits, "digits", most = 15)
  cat(title, "\n", sep = "")
  print_rows(nrow(logs), function(rows) {
    cells <- matrix(format_from_log(logs[rows, ], digits), length(rows))
    colnames(cells) <- paste("state", colnames(logs))
    cbind(t = rows, O = paste(attr(x, "observed")[rows]), cells, extra(rows))
  })
}

print_probability <- function(label, log, digits) {
  cat(
    "\n",
    label,
    " = ",
    format_from_log(log, digits),
    "  (log ",
    format(log, digits = 10),
    ")\n",
    sep = ""
  )
}

#' @export
print.hmmkit_forward <- function(x, digits = 6, ...) {
  print_steps(x, "Forward: alpha[t](i) = P(O[1..t], state i at t)", x$log_alpha, digits)
  print_probability("P(O) = sum of the last row", x$loglik, digits)
  invisible(x)
}

#' @export
print.hmmkit_backward <- function(x, digits = 6, ...) {
  print_steps(x, "Backward: beta[t](i) = P(O[t+1..T] | state i at t)", x$log_beta, digits)
  print_probability("P(O) = sum of pi(i) b(i, O[1]) beta[1](i)", x$loglik, digits)
  invisible(x)
}

#' @export
print.hmmkit_viterbi <- function(x, digits = 6, ...) {
  title <- "Viterbi: delta[t](i) = P(best path to state i at t, O[1..t]); psi = the state before"
  print_steps(x, title, x$log_delta, digits, function(rows) {
    psi <- matrix(c("-", levels(x$path))[x$psi[rows, ] + 1], length(rows))
    colnames(psi) <- paste("psi", levels(x$path))
    cbind(psi, path = as.character(x$path[rows]))
  })
  print_probability("P(best path, O)", x$log_prob, digits)
  invisible(x)
}

#' @export
print.hmmkit_posterior <- function(x, digits = 6, ...) {
  print_steps(x, "Posterior: gamma[t](i) = P(state i at t | O)", x$log_gamma, digits)
  cat("\nExpected counts\n")
  print(rbind(visits = x$visits, departures = x$departures), digits = digits)
  cat("\nExpected transitions, the sum of xi[t, i, j] over t\n")
  print(x$transitions, digits = digits)
  invisible(x)
}

#' @export
print.hmmkit_paths <- function(x, digits = 6, ...) {
  # Subsetting keeps the attribute whole, and the row names then say which logs remain.
  logs <- attr(x, "log_prob")[match(rownames(x), seq_along(attr(x, "log_prob")))]
  if (nrow(x) == 0 || !isTRUE(all.equal(exp(logs), x[["prob"]]))) {
    return(NextMethod())
  }
  steps <- function(rows) {
    do.call(cbind, lapply(x[names(x) != "prob"], function(s) as.character(s[rows])))
  }
  cat(counted(nrow(x), "path"), ", each with prob = P(path, O)\n", sep = "")
  print_rows(nrow(x), function(rows) cbind(steps(rows), prob = format_from_log(logs[rows], digits)))
  top <- max(logs)
  print_probability("Sum", if (top > -Inf) top + log(sum(exp(logs - top))) else top, digits)
  if (top > -Inf) {
    best <- paste(steps(which.max(logs)), collapse = " ")
    cat("Best path: ", best, ", with prob ", format_from_log(top, digits), "\n", sep = "")
  }
  invisible(x)
}

#' @export
print.hmmkit_baum_welch <- function(x, digits = 6, ...) {
  cat(
    "Baum-Welch ",
    if (x$converged) "converged" else "stopped",
    " after ",
    counted(x$iterations, "iteration"),
    "\nLog-likelihood: ",
    format(x$trace[1], digits = 10),
    " at the start, ",
    format(x$loglik, digits = 10),
    " now\n",
    sep = ""
  )
  for (name in c("pi", "A", "B")) {
    cat("\n", name, "\n", sep = "")
    print(x[[name]], digits = digits)
  }
  invisible(x)
}
