#' Plot the textbook's trellis
#'
#' A box for each state at each time holds \eqn{\alpha_t(i)}, \eqn{\beta_t(i)}, \eqn{\gamma_t(i)} or
#' \eqn{\delta_t(i)}, and is shaded by its share of that time's total. For [hmm_viterbi()], the thin
#' lines are the back-pointers \eqn{\psi}, and the thick line is the best path. Otherwise the lines
#' only join the boxes that are not zero, and say nothing of the transition probabilities.
#'
#' @param x,object A result of [hmm_forward()], [hmm_backward()], [hmm_viterbi()] or
#'   [hmm_posterior()].
#' @param times The consecutive times to draw. The default is the first eight. With more than 12
#'   times or 15 states, the numbers are left out.
#' @param digits The number of significant digits.
#' @inheritParams plot.hmmkit_model
#' @return A ggplot object.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' A <- rbind(c(0.5, 0.2, 0.3), c(0.3, 0.5, 0.2), c(0.2, 0.3, 0.5))
#' B <- cbind(red = c(0.5, 0.4, 0.7), white = c(0.5, 0.6, 0.3))
#' pi <- c(0.2, 0.4, 0.4)
#' O <- c("red", "white", "red")
#'
#' plot(hmm_forward(A, B, pi, O))
#' plot(hmm_viterbi(A, B, pi, O))
#' @export
plot.hmmkit_forward <- function(x, times = NULL, digits = 4, ...) {
  check_no_dots(...)
  plot_trellis(x, x$log_alpha, quote("Forward probabilities" ~ alpha[t](i)), times, digits)
}

#' @rdname plot.hmmkit_forward
#' @export
plot.hmmkit_backward <- function(x, times = NULL, digits = 4, ...) {
  check_no_dots(...)
  plot_trellis(x, x$log_beta, quote("Backward probabilities" ~ beta[t](i)), times, digits)
}

#' @rdname plot.hmmkit_forward
#' @export
plot.hmmkit_viterbi <- function(x, times = NULL, digits = 4, ...) {
  check_no_dots(...)
  plot_trellis(x, x$log_delta, quote("Viterbi" ~ delta[t](i) ~ "and the best path"), times, digits)
}

#' @rdname plot.hmmkit_forward
#' @export
plot.hmmkit_posterior <- function(x, times = NULL, digits = 4, ...) {
  check_no_dots(...)
  plot_trellis(x, x$log_gamma, quote("Posterior probabilities" ~ gamma[t](i)), times, digits)
}

#' @rdname plot.hmmkit_forward
#' @exportS3Method ggplot2::autoplot
autoplot.hmmkit_forward <- function(object, ...) plot(object, ...)

#' @rdname plot.hmmkit_forward
#' @exportS3Method ggplot2::autoplot
autoplot.hmmkit_backward <- function(object, ...) plot(object, ...)

#' @rdname plot.hmmkit_forward
#' @exportS3Method ggplot2::autoplot
autoplot.hmmkit_viterbi <- function(object, ...) plot(object, ...)

#' @rdname plot.hmmkit_forward
#' @exportS3Method ggplot2::autoplot
autoplot.hmmkit_posterior <- function(object, ...) plot(object, ...)

most_lattice_lines <- 5000

plot_trellis <- function(x, logs, title, times, digits) {
  check_ggplot2()
  reading("result", trellis(x, logs, title, times, digits))
}

trellis <- function(x, logs, title, times, digits) {
  times <- check_times(times, nrow(logs))
  states <- colnames(logs)
  nodes <- trellis_nodes(logs, times, check_count(digits, "digits", most = 15))
  path <- if (!is.null(x[["path"]])) {
    best <- as.integer(x$path)[times]
    data.frame(time = times[-1], row = best[-1], from = best[-length(best)])
  }
  lines <- if (is.null(x[["psi"]])) lattice_lines(nodes) else pointer_lines(nodes, x$psi)
  width <- if (length(times) > 4) 0.7 else 0.45
  ticks <- times[spread_over(length(times), 12)]
  rows <- spread_over(length(states), most_axis_labels)

  new_plot(nodes, x = "time", y = "row") +
    trellis_lines(lines, width, colour = "grey65", linewidth = 0.4) +
    trellis_lines(path, width, linewidth = 1.5) +
    ggplot2::geom_tile(
      mapping(colour = "state", fill = "state", alpha = "share"),
      width = width,
      height = 0.4,
      linewidth = 0.5
    ) +
    (if (length(times) <= 12 && length(states) <= 15) {
      ggplot2::geom_text(
        mapping(label = "label"),
        size = min(3.5, 140 / length(times) / max(nchar(nodes$label)))
      )
    }) +
    state_scale(states, c("colour", "fill")) +
    ggplot2::scale_alpha(limits = c(0, 1), range = c(0, 0.7)) +
    ggplot2::scale_x_continuous(
      "Time and observation",
      breaks = ticks,
      labels = paste0(ticks, "\n", attr(x, "observed")[ticks])
    ) +
    ggplot2::scale_y_reverse("State", breaks = rows, labels = states[rows]) +
    ggplot2::labs(
      title = title,
      caption = if (length(times) < nrow(logs)) {
        paste(length(times), "of", big(nrow(logs)), "times. Choose others with `times`.")
      }
    ) +
    ggplot2::theme(legend.position = "none", panel.grid = ggplot2::element_blank())
}

check_times <- function(times, last) {
  if (is.null(times)) {
    return(seq_len(min(last, 8)))
  }
  is_run <- is.numeric(times) && length(times) > 0 && all(times %in% seq_len(last))
  if (!is_run || any(diff(times) != 1)) {
    stop_argument("times", paste("consecutive whole numbers between 1 and", big(last)), times)
  }
  as.integer(times)
}

trellis_nodes <- function(logs, times, digits) {
  logs <- logs[times, , drop = FALSE]
  relative <- exp(logs - apply(logs, 1, max))
  shares <- relative / rowSums(relative)
  data.frame(
    time = times[row(logs)],
    row = c(col(logs)),
    state = as_states(col(logs), colnames(logs)),
    log = c(logs),
    label = c(format_from_log(logs, digits)),
    share = c(replace(shares, is.nan(shares), 0))
  )
}

# A line runs to a node from the state `from`, one time earlier.
lattice_lines <- function(nodes) {
  if (nrow(nodes) * nlevels(nodes$state) > most_lattice_lines) {
    return(NULL)
  }
  live <- nodes[nodes$log > -Inf, c("time", "row")]
  merge(live, data.frame(time = live$time + 1L, from = live$row))
}

pointer_lines <- function(nodes, psi) {
  live <- nodes[nodes$log > -Inf & nodes$time > min(nodes$time), c("time", "row")]
  cbind(live, from = psi[cbind(live$time, live$row)])
}

# From the edge of one box to the edge of the next.
trellis_lines <- function(lines, width, ...) {
  ends <- ggplot2::aes(
    x = .data$time - 1 + width / 2,
    y = .data$from,
    xend = .data$time - width / 2,
    yend = .data$row
  )
  layer_of(ggplot2::geom_segment, lines, ends, ...)
}
