# Each state's fitted distribution, times its share of the observations, over a histogram.
#
# A panel has `bars` of the data, and `heights` of the model: a row for each of its points `x` and a
# column for each state. Its `kind` is "density", "count" or "symbol".

most_bins <- 60
curve_cells <- 240
most_averaged_rows <- 200

plot_density <- function(spec) {
  panels <- density_panels(spec)
  field <- function(name) lapply(panels, `[[`, name)
  names <- panel_factor(unlist(field("name")))
  states <- spec$model$states
  bars <- stack_frames(field("bars"), names)
  curves <- stack_frames(lapply(panels, state_curves, states), names)
  totals <- stack_frames(lapply(panels, total_curve), names)
  by_state <- mapping(x = "x", y = "height", colour = "state")
  overall <- mapping(x = "x", y = "height")
  is_joined <- function(frame) frame$kind != "symbol"
  is_dotted <- function(frame) frame$kind != "density"
  measures <- ifelse(unlist(field("kind")) == "density", "Density", "Probability")
  hidden <- sum(unlist(field("hidden")))

  new_plot(bars) +
    ggplot2::geom_rect(
      mapping(xmin = "left", xmax = "right", ymax = "height"),
      ymin = 0,
      fill = "grey85",
      colour = "white",
      linewidth = 0.2
    ) +
    layer_of(ggplot2::geom_line, curves[is_joined(curves), ], by_state, linewidth = 0.8) +
    layer_of(ggplot2::geom_line, totals[is_joined(totals), ], overall, linetype = "22") +
    layer_of(ggplot2::geom_point, curves[is_dotted(curves), ], by_state, size = 1.8) +
    layer_of(ggplot2::geom_point, totals[is_dotted(totals), ], overall, size = 2.4, shape = 1) +
    ggplot2::expand_limits(y = 0) +
    state_scale(states, "colour") +
    panel_wrap(x = field("axis"), strip.position = "bottom") +
    ggplot2::labs(
      x = NULL,
      y = if (length(unique(measures)) == 1) measures[1] else "Density or probability",
      caption = caption(
        "Grey: the data. Black: the sum of the states, each weighted by its share.",
        if (hidden > 0) paste0("Not shown: ", counted(hidden, "far outlier"), ".")
      )
    )
}

state_curves <- function(panel, states) {
  state <- as_states(col(panel$heights), states)
  data.frame(x = panel$x, state = state, height = c(panel$heights), kind = panel$kind)
}

total_curve <- function(panel) {
  data.frame(x = panel$x, height = rowSums(panel$heights), kind = panel$kind)
}

density_panels <- function(spec) {
  variables <- plotted_variables(spec)
  if (length(variables) == 0) {
    abort(
      "model",
      "This model has no variable whose density can be drawn.",
      hint = "Log-densities, and a custom family of several columns, describe only their own rows."
    )
  }
  posterior <- state_probabilities(spec)
  panels <- do.call(c, lapply(variables, variable_panels, spec, posterior))
  if (length(panels) == 0) {
    abort("data", "There is no histogram to draw, since every observation is missing.")
  }
  panels
}

variable_panels <- function(variable, spec, posterior) {
  emission <- emissions_of(spec$model)[[variable$response]]
  unconditioned <- spec$emissions[[variable$response]]$unconditioned %||% FALSE
  rows <- which(is.finite(variable$values) & !unconditioned)
  if (length(rows) == 0) {
    return(list())
  }
  law <- variable_law(variable, spec, rows, posterior[rows, , drop = FALSE])
  values <- variable$values[rows]
  support <- support_of(emission)
  panels <- if (!is.null(variable$symbols)) {
    list(symbol_panel(values, variable$symbols, law$symbols()))
  } else if (support == "count" || isTRUE(emission[["discrete"]])) {
    list(count_panel(values, law))
  } else if (!is.null(emission[["zero_mass"]])) {
    zero_mass_panels(values, law, support)
  } else {
    list(continuous_panel(values, law, support))
  }
  lapply(panels, function(panel) replace(panel, "name", paste0(variable$name, panel$suffix)))
}

symbol_panel <- function(values, symbols, heights) {
  x <- seq_along(symbols)
  shares <- tabulate(values, length(symbols)) / length(values)
  bars <- data.frame(left = x - 0.4, right = x + 0.4, height = shares)
  list(kind = "symbol", bars = bars, x = x, heights = heights, axis = symbol_axis(symbols))
}

count_panel <- function(values, law) {
  span <- bulk_range(values)
  width <- ceiling((diff(span) + 1) / most_bins)
  edges <- span[1] - 0.5 + width * 0:ceiling((diff(span) + 1) / width)
  panel <- binned_panel(values, length(values), edges, edges, law)
  kind <- if (length(edges) > 2) "count" else "symbol"
  c(panel, list(kind = kind, axis = list(breaks = whole_breaks)))
}

# `total` counts these values and any zeros that have their own panel.
continuous_panel <- function(values, law, support, total = length(values)) {
  if (support == "angle") {
    values <- wrap_angle(values)
  }
  span <- if (support == "angle") c(-pi, pi) else bulk_range(values)
  if (span[1] == span[2]) {
    span <- span + c(-0.5, 0.5) * if (span[1] == 0) 1 else abs(span[1])
  }
  # Freedman and Diaconis's width suits heavy tails, but alone it would blur several modes.
  bins <- diff(span) / (2 * stats::IQR(values) / length(values)^(1 / 3))
  edges <- pretty(span, min(max(bins, sqrt(length(values)), 12), most_bins))
  if (support == "angle") {
    edges <- seq(-pi, pi, length.out = length(edges))
  }
  # The curve stays just inside the edges, where angles wrap round.
  ends <- range(edges) + c(1e-9, -1e-9) * diff(range(edges))
  if (law$is_custom) {
    ends <- span
  } else if (support %in% c("positive", "unit")) {
    # A density may be unbounded at the end of its support, and would flatten the histogram.
    inset <- (edges[2] - edges[1]) / 4
    ends <- pmin(pmax(ends, inset), if (support == "unit") 1 - inset else Inf)
  }
  grid <- seq(ends[1], ends[2], length.out = curve_cells + 1)
  c(binned_panel(values, total, edges, grid, law), kind = "density")
}

zero_mass_panels <- function(values, law, support) {
  at_zero <- law$between(c(-1, 0))
  zeros <- symbol_panel(
    1 + (values > 0),
    c("zero", "above zero"),
    rbind(at_zero, law$shares - at_zero)
  )
  c(
    if (any(values > 0)) list(continuous_panel(values[values > 0], law, support, length(values))),
    list(c(zeros, suffix = ": zero or not"))
  )
}

binned_panel <- function(values, total, edges, grid, law) {
  bins <- length(edges) - 1
  counts <- tabulate(findInterval(values, edges, rightmost.closed = TRUE), bins)
  list(
    bars = data.frame(
      left = edges[-(bins + 1)],
      right = edges[-1],
      height = counts / total / diff(edges)
    ),
    x = grid[-1] - diff(grid) / 2,
    heights = law$between(grid) / diff(grid),
    hidden = length(values) - sum(counts)
  )
}

# The range without outliers so far off that they would squeeze the rest into a few bins.
bulk_range <- function(values) {
  bulk <- stats::quantile(values, c(0.01, 0.99), names = FALSE, type = 1)
  reach <- if (bulk[1] < bulk[2]) 2 * diff(bulk) else Inf
  range(values[values >= bulk[1] - reach & values <= bulk[2] + reach])
}
