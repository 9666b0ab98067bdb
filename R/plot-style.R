# What all plots share: the colours of states, the theme, and panels with axes of their own.

#' @importFrom rlang .data
NULL

check_ggplot2 <- function() {
  if (!rlang::is_installed("ggplot2", version = "3.4.0")) {
    abort(
      "argument",
      "Plots need the package ggplot2, version 3.4.0 or later.",
      hint = "Install it with `install.packages(\"ggplot2\")`."
    )
  }
}

# Okabe and Ito's palette for colour-blind readers, without black, which marks what is not a state.
state_colours <- c("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")

most_axis_labels <- 30

# Viridis, for more states than the palette has, is also safe for colour-blind readers.
state_scale <- function(states, aesthetics, name = "State") {
  shared <- list(
    name = name,
    aesthetics = aesthetics,
    limits = states,
    breaks = states[spread_over(length(states), 12)]
  )
  if (length(states) > length(state_colours)) {
    return(do.call(ggplot2::scale_colour_viridis_d, shared))
  }
  do.call(ggplot2::scale_colour_manual, c(shared, list(values = state_colours)))
}

# At most `most` of the positions 1 to `count`, evenly spaced from the first.
spread_over <- function(count, most) {
  seq(1, count, by = ceiling(count / most))
}

new_plot <- function(data = NULL, ...) {
  ggplot2::ggplot(data, mapping(...)) +
    ggplot2::theme_bw() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      strip.background = ggplot2::element_blank(),
      strip.placement = "outside",
      strip.clip = "off",
      strip.text = ggplot2::element_text(size = ggplot2::rel(0.95)),
      plot.caption = ggplot2::element_text(colour = "grey30", hjust = 0),
      plot.caption.position = "plot"
    )
}

# Aesthetics from the names of columns.
mapping <- function(...) {
  ggplot2::aes(!!!lapply(list(...), as.name))
}

# Lines of a caption, or NULL for none.
caption <- function(...) {
  if (length(c(...)) > 0) paste(c(...), collapse = "\n")
}

# The names of panels as a factor in their order. Users' names may repeat the package's own.
panel_factor <- function(names) {
  names <- make.unique(names, sep = " ")
  factor(names, names)
}

# Stacks data frames, of which any may be NULL. Each gets its `panel`, if there are panels.
stack_frames <- function(frames, panels = NULL) {
  sizes <- vapply(frames, NROW, 1L)
  stacked <- do.call(rbind, unname(frames[sizes > 0]))
  if (!is.null(stacked) && !is.null(panels)) {
    stacked$panel <- rep(panels, sizes)
  }
  stacked
}

# A layer of its own data, or no layer if there are none.
layer_of <- function(geom, data, aesthetics, ...) {
  if (NROW(data) > 0) geom(aesthetics, data, ..., inherit.aes = FALSE)
}

symbol_axis <- function(labels) {
  shown <- spread_over(length(labels), most_axis_labels)
  list(breaks = shown, labels = labels[shown], limits = c(0.5, length(labels) + 0.5))
}

probability_axis <- list(breaks = c(0, 0.5, 1), limits = c(0, 1))

whole_breaks <- function(limits) {
  breaks <- pretty(limits)
  breaks[breaks == round(breaks)]
}

# One plot has one scale for an axis, but a panel of symbols needs other labels than one of numbers.
# `x` and `y` have, for each free scale of the facet, the fields to set in it, or NULL.
with_own_axes <- function(facet, x = list(), y = list()) {
  axes <- list(x = x, y = y)
  init_scales <- function(self, ...) {
    scales <- ggplot2::ggproto_parent(facet, self)$init_scales(...)
    for (side in intersect(names(scales), names(axes))) {
      for (k in which(lengths(axes[[side]]) > 0)) {
        list2env(axes[[side]][[k]], scales[[side]][[k]])
      }
    }
    scales
  }
  ggplot2::ggproto(NULL, facet, init_scales = init_scales)
}

# Rows of panels, named where the axis title would be, and any columns.
panel_rows <- function(columns = NULL, x = list(), y = list()) {
  facet <- ggplot2::facet_grid(
    rows = ggplot2::vars(.data$panel),
    cols = if (!is.null(columns)) ggplot2::vars(.data[[columns]]),
    scales = "free",
    switch = if (length(x) > 0) "both" else "y",
    drop = FALSE
  )
  with_own_axes(facet, x, y)
}

panel_wrap <- function(x = list(), ...) {
  facet <- ggplot2::facet_wrap(ggplot2::vars(.data$panel), scales = "free", drop = FALSE, ...)
  with_own_axes(facet, x)
}
