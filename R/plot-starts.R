# Where each start of a fit ended, and how the best one climbed.

outcome_shapes <- c(converged = 16, unfinished = 2, dropped = 1, collapsed = 4)

plot_starts <- function(fit) {
  if (!inherits(fit, "hmmkit_fit")) {
    abort("argument", "Only a fit from `hmm_fit()` has starts to draw, and `x` is a plain model.")
  }
  starts <- fit$starts[is.finite(fit$starts$loglik), ]
  starts <- starts[order(starts$rows, -starts$loglik), ]
  # Log-likelihoods of different numbers of rows cannot share an axis.
  sizes <- unique(starts$rows)
  titles <- if (length(sizes) > 1) paste0(", on ", big(sizes), " rows")
  panels <- panel_factor(c(paste0("Starts by rank", titles), "Best start by iteration"))
  starts$panel <- panels[match(starts$rows, sizes)]
  starts$rank <- sequence(tabulate(starts$panel))
  trace <- data.frame(iteration = seq_along(fit$trace) - 1, loglik = fit$trace)
  trace$panel <- panels[length(panels)]
  failed <- nrow(fit$starts) - nrow(starts)
  ranked <- mapping(x = "rank", y = "loglik")
  climb <- mapping(x = "iteration", y = "loglik")

  new_plot(starts) +
    ggplot2::geom_point(mapping(x = "rank", y = "loglik", shape = "outcome")) +
    layer_of(ggplot2::geom_point, starts[starts$best, ], ranked, shape = 0, size = 4) +
    layer_of(ggplot2::geom_line, if (nrow(trace) > 1) trace, climb) +
    layer_of(ggplot2::geom_point, if (nrow(trace) <= 50) trace, climb, size = 1) +
    ggplot2::scale_shape_manual("Outcome", values = outcome_shapes) +
    ggplot2::scale_x_continuous(NULL, breaks = whole_breaks) +
    ggplot2::scale_y_continuous(expand = ggplot2::expansion(0.05, 0.2)) +
    panel_wrap(strip.position = "bottom", ncol = 2) +
    ggplot2::theme(legend.position = "top") +
    ggplot2::labs(
      y = "Log-likelihood",
      caption = caption(
        "The square marks the fit. A dropped start fell behind, or joined another.",
        if (failed > 0) paste0("Not shown: ", counted(failed, "start"), " that failed.")
      )
    )
}
