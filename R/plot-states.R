# State probabilities through time, as a stack.

# The outline of stacked state probabilities, whose row k lasts from edge k to the next.
stacked_states <- function(probabilities, edges, states) {
  upper <- probabilities
  for (state in seq_along(states)[-1]) {
    upper[, state] <- upper[, state - 1] + upper[, state]
  }
  twice <- rep(seq_len(nrow(upper)), each = 2)
  data.frame(
    time = edges[twice + 0:1],
    state = as_states(rep(seq_along(states), each = length(twice)), states),
    lower = pmin(pmax(c((upper - probabilities)[twice, ]), 0), 1),
    upper = pmin(c(upper[twice, ]), 1)
  )
}

stacked_states_layer <- function(outline) {
  aesthetics <- mapping(x = "time", ymin = "lower", ymax = "upper", fill = "state")
  layer_of(ggplot2::geom_ribbon, outline, aesthetics)
}
