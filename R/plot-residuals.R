# One-step pseudo-residuals: a normal quantile plot and their autocorrelation, for each variable.

most_quantile_points <- 2000

plot_residuals <- function(spec) {
  residuals <- residual_columns(spec, "forecast")
  residuals <- residuals[, colSums(!is.na(residuals)) > 0, drop = FALSE]
  if (ncol(residuals) == 0) {
    abort("data", "There are no residuals to draw, since every observation is missing.")
  }
  columns <- lapply(seq_len(ncol(residuals)), function(k) residuals[, k])
  titles <- c("Residual by normal quantile", "Autocorrelation by lag")
  if (length(columns) > 1) {
    titles <- paste0(rep(colnames(residuals), each = 2), "\n", titles)
  }
  panels <- panel_factor(titles)
  quantiles <- stack_frames(lapply(columns, normal_quantiles), panels[c(TRUE, FALSE)])
  lags <- stack_frames(lapply(columns, autocorrelations, spec$lengths), panels[c(FALSE, TRUE)])
  diagonals <- data.frame(panel = panels[c(TRUE, FALSE)], zero = 0, one = 1)

  new_plot(quantiles) +
    ggplot2::geom_ribbon(mapping(x = "expected", ymin = "lower", ymax = "upper"), fill = "grey85") +
    layer_of(
      ggplot2::geom_tile,
      lags,
      mapping(x = "lag", y = "zero", height = "band"),
      width = 1,
      fill = "grey85"
    ) +
    ggplot2::geom_abline(mapping(intercept = "zero", slope = "one"), diagonals, colour = "grey50") +
    ggplot2::geom_point(mapping(x = "expected", y = "residual"), size = 0.9) +
    layer_of(
      ggplot2::geom_col,
      lags,
      mapping(x = "lag", y = "correlation"),
      width = 0.3,
      fill = "black"
    ) +
    panel_wrap(x = rep(list(NULL, list(breaks = whole_breaks)), length(columns)), ncol = 2) +
    ggplot2::labs(x = NULL, y = NULL, caption = "Grey: pointwise 95% bands, if the model is right.")
}

# Of many residuals, all of both tails are kept, and an even share of the rest.
normal_quantiles <- function(residuals) {
  sorted <- sort(residuals)
  n <- length(sorted)
  tail <- seq_len(min(n, most_quantile_points / 4))
  rank <- sort(unique(c(tail, spread_over(n, most_quantile_points / 2), n + 1 - tail)))
  # The k-th least of n uniform numbers has a beta distribution.
  bound <- function(p) stats::qnorm(stats::qbeta(p, rank, n + 1 - rank))
  data.frame(
    expected = stats::qnorm((rank - 0.5) / n),
    residual = sorted[rank],
    lower = bound(0.025),
    upper = bound(0.975)
  )
}

# As acf(), but no pair has a missing value or spans two sequences. The `band` is the width of the
# range that holds 95% of the correlations of independent values.
autocorrelations <- function(residuals, lengths) {
  count <- sum(!is.na(residuals))
  most <- min(floor(10 * log10(count)), max(lengths) - 1, 30)
  if (most < 1) {
    return(NULL)
  }
  # Gaps between the sequences keep them apart.
  spaced <- rep(NA_real_, length(residuals) + most * length(lengths))
  places <- seq_along(residuals) + most * (rep(seq_along(lengths), lengths) - 1)
  spaced[places] <- residuals - mean(residuals, na.rm = TRUE)
  lagged_sums <- function(x) {
    c(stats::acf(x, most, "covariance", plot = FALSE, demean = FALSE)$acf) * length(x)
  }
  products <- lagged_sums(replace(spaced, is.na(spaced), 0))
  pairs <- round(lagged_sums(as.double(!is.na(spaced))))[-1]
  band <- 2 * stats::qnorm(0.975) * sqrt(pairs) / count
  lags <- data.frame(lag = seq_len(most), correlation = products[-1] / products[1], band, zero = 0)
  lags[pairs > 0 & products[1] > 0, ]
}
