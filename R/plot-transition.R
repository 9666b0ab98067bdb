# The chain as a diagram of states and moves, or as a map of its matrix if there are too many.

most_diagram_states <- 10
most_labelled_moves <- 25
most_map_cells <- 150
least_drawn_move <- 1e-6

plot_transition <- function(model) {
  moves <- possible_moves(model)
  is_drawn <- moves$probability >= least_drawn_move
  draw <- if (length(model$states) > most_diagram_states) transition_map else transition_diagram
  notes <- c(
    if (!is.null(model$covariates$transition)) "At the average of the covariates.",
    if (!all(is_drawn)) "Moves with a probability below one in a million are left out."
  )
  draw(moves[is_drawn, ], model$states, notes)
}

possible_moves <- function(model) {
  pattern <- transition_pattern(model)
  cells <- if (is.null(pattern)) {
    which(model$transition > 0, arr.ind = TRUE, useNames = FALSE)
  } else {
    pattern_cells(pattern)
  }
  probability <- pattern$x %||% model$transition[cells]
  data.frame(from = cells[, 1], to = cells[, 2], probability)[probability > 0, ]
}

# Points in the plane are complex numbers. States run clockwise round the unit circle.
transition_diagram <- function(moves, states, notes) {
  n <- length(states)
  centres <- exp(1i * (pi / 2 + pi / n - 2 * pi * (seq_len(n) - 1) / n))
  if (n == 1) {
    centres <- 1i
  }
  radius <- min(0.3, 0.38 * sin(pi / max(n, 2)))
  nodes <- data.frame(x = Re(centres), y = Im(centres), state = as_states(seq_len(n), states))
  discs <- outlines(lapply(centres, `+`, radius * exp(2i * pi * 0:60 / 60)), nodes["state"])
  routes <- Map(move_route, centres[moves$from], centres[moves$to], radius)
  moves$state <- as_states(moves$from, states)
  arrows <- outlines(routes, moves)
  spots <- label_spots(routes, moves$probability)
  moves[c("x", "y", "label")] <- list(Re(spots), Im(spots), probability_labels(moves$probability))
  notes <- c(notes, if (anyNA(spots)) "Likelier moves are thicker, and are labelled first.")

  new_plot(moves, x = "x", y = "y") +
    ggplot2::geom_polygon(mapping(colour = "state", fill = "state"), discs, alpha = 0.35) +
    ggplot2::geom_path(
      mapping(group = "piece", colour = "state", linewidth = "probability"),
      arrows,
      arrow = ggplot2::arrow(20, ggplot2::unit(2.5, "mm"), type = "closed"),
      linejoin = "mitre"
    ) +
    ggplot2::geom_text(mapping(label = "state"), nodes) +
    move_labels(moves[!is.na(spots), ]) +

    state_scale(states, c("colour", "fill")) +
    ggplot2::scale_linewidth(limits = c(0, 1), range = c(0.2, 1.6)) +
    ggplot2::expand_limits(x = c(-1.2, 1.2)) +
    ggplot2::coord_equal(clip = "off") +
    ggplot2::labs(x = NULL, y = NULL, caption = caption(notes)) +
    ggplot2::theme(
      legend.position = "none",
      axis.text = ggplot2::element_blank(),
      axis.ticks = ggplot2::element_blank(),
      panel.border = ggplot2::element_blank(),
      panel.grid = ggplot2::element_blank()
    )
}

# Tinted like their arrows, over a white copy that hides the lines behind.
move_labels <- function(moves) {
  list(
    ggplot2::geom_label(mapping(label = "label"), moves, size = 3, colour = "white"),
    ggplot2::geom_label(
      mapping(label = "label", fill = "state"),
      moves,
      size = 3,
      alpha = 0.3,
      colour = NA
    ),
    ggplot2::geom_text(mapping(label = "label"), moves, size = 3)
  )
}

# A row for each point of each shape, with the shape's row of `about`.
outlines <- function(shapes, about) {
  piece <- rep(seq_along(shapes), lengths(shapes))
  points <- unlist(shapes)
  cbind(x = Re(points), y = Im(points), piece, about[piece, , drop = FALSE], row.names = NULL)
}

# 41 points from one state's rim to the other's. A move bends to its left, so that the move back
# has room, and staying is a loop on the outside.
move_route <- function(from, to, radius) {
  along <- seq(0, 1, length.out = 41)
  if (from == to) {
    return(from * (1 + radius * (1.45 + 0.7 * exp(1i * (2.4 - 4.8 * along)))))
  }
  heading <- (to - from) / Mod(to - from)
  start <- from + 1.05 * radius * heading * exp(0.3i)
  end <- to - 1.15 * radius * heading * exp(-0.3i)
  start + (end - start) * (along + 0.35i * along * (1 - along))
}

# The point nearest the middle of each route where a label covers no likelier one, or NA.
label_spots <- function(routes, probability) {
  spots <- rep(NA_complex_, length(routes))
  for (k in utils::head(order(probability, decreasing = TRUE), most_labelled_moves)) {
    candidates <- routes[[k]][c(21, 17, 25, 13, 29, 9, 33)]
    gaps <- outer(candidates, spots[!is.na(spots)], `-`)
    spots[k] <- candidates[rowSums(abs(Re(gaps)) < 0.45 & abs(Im(gaps)) < 0.2) == 0][1]
  }
  spots
}

# Two significant digits of the probability, or of what it lacks of 1.
probability_labels <- function(p) {
  lacking <- pmax(1 - p, least_drawn_move)
  digits <- ifelse(p > 0.9, pmin(1 - floor(log10(lacking)), 6), 2)
  vapply(seq_along(p), function(k) format(signif(p[k], digits[k]), scientific = p[k] < 1e-4), "")
}

# Where states outnumber the cells, a cell shows the likeliest of its moves.
transition_map <- function(moves, states, notes) {
  size <- ceiling(length(states) / most_map_cells)
  middle <- function(state) (ceiling(state / size) - 0.5) * size + 0.5
  moves[c("from", "to")] <- lapply(moves[c("from", "to")], middle)
  ranked <- order(moves$probability, decreasing = TRUE)
  cells <- moves[ranked[!duplicated((moves$from * 4 * length(states) + moves$to)[ranked])], ]
  shown <- spread_over(length(states), 15)
  if (size > 1) {
    notes <- c(
      notes,
      paste("Each cell shows the likeliest move among", size, "by", size, "states.")
    )
  }
  new_plot(cells, x = "to", y = "from", fill = "probability") +
    ggplot2::geom_tile(width = size, height = size) +
    ggplot2::scale_x_continuous("To", breaks = shown, labels = states[shown]) +
    ggplot2::scale_y_reverse("From", breaks = shown, labels = states[shown]) +
    ggplot2::scale_fill_gradient("Probability", low = "grey88", high = "black", limits = c(0, NA)) +
    ggplot2::coord_equal(expand = FALSE) +
    ggplot2::labs(caption = caption(notes)) +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(),
      axis.text.x = ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5)
    )
}
