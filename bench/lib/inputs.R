# Inputs that several parts time calls on.

textbook_inputs <- function() {
  list(
    A = rbind(c(0.5, 0.2, 0.3), c(0.3, 0.5, 0.2), c(0.2, 0.3, 0.5)),
    B = cbind(R = c(0.5, 0.4, 0.7), W = c(0.5, 0.6, 0.3)),
    pi = c(0.2, 0.4, 0.4),
    O = c("R", "W", "R", "R", "W", "R", "W", "W")
  )
}

lazy_inputs <- function(recipes, n) {
  inputs <- list2env(list(n = n), parent = globalenv())
  for (name in names(recipes)) {
    do.call(delayedAssign, list(name, recipes[[name]], inputs, inputs))
  }
  inputs
}

# A ring on which each state stays, or moves on by one or two.
ring_inputs <- function(n_states, n_steps, storage = identity) {
  moves <- c(0.6, 0.3, 0.1)
  from <- rep(seq_len(n_states), each = 3)
  transition <- Matrix::sparseMatrix(from, (from + 0:2 - 1) %% n_states + 1, x = moves)
  states <- cumsum(sample(0:2, n_steps, replace = TRUE, prob = moves)) %% n_states + 1
  emission <- families$categorical$parameters(n_states, 16)
  list(
    model = hmm_model(storage(transition), emit_categorical(emission$prob)),
    y = draw_observations("categorical", emission, states)
  )
}

# States that are left less readily as `pull` grows.
draw_pulled_states <- function(n_states, pull) {
  moves <- stats::runif(length(pull)) > stats::plogis(2 + pull)
  1L + cumsum(moves * sample.int(n_states - 1, length(pull), replace = TRUE)) %% n_states
}
