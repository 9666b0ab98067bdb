# Centres and scales covariates for the engine, so that a fit does not depend on their units.

# Where a block's design is in the spec.
design_path <- function(block) {
  if (block$owner == 0) list(block$name) else list("emissions", block$owner)
}

spec_part <- function(spec, path) {
  Reduce(`[[`, path, spec)
}

# The rows of a block's design that the likelihood reads.
used_rows <- function(spec, block) {
  if (block$owner > 0) {
    which(observed_rows(spec$emissions[[block$owner]]))
  } else if (block$name == "transition") {
    seq_len(sum(spec$lengths))[-cumsum(spec$lengths)]
  } else {
    which(spec$lengths > 0)
  }
}

# For each regression: its coefficients' `positions` (a column for each term), and the `centre` and
# `scale` of its terms. An intercept under a constraint must keep its meaning, so then nothing is
# centred, and coefficients that are tied to each other must share a scale.
covariate_scalings <- function(spec, blocks, constraints) {
  is_regression <- vapply(blocks, function(block) !is.null(block$terms), TRUE)
  if (!any(is_regression)) {
    return(list())
  }
  positions <- block_positions(blocks)
  constrained <- c(constraints$fixed, unlist(constraints$ties))
  scaling <- function(block, positions) {
    design <- spec_part(spec, design_path(block))$design
    x <- design$x[used_rows(spec, block), , drop = FALSE]
    positions <- matrix(positions, ncol = ncol(x))
    means <- replace(colMeans(x), design$intercept, 0) * length(design$intercept)
    centred <- x - rep(means, each = nrow(x))
    scale <- sqrt(colMeans(centred^2))
    check_collinearity(centred, scale <= 1e-14 * abs(means), block, design)
    terms_of <- function(tie) unique(col(positions)[match(tie, positions)])
    spans_terms <- any(vapply(constraints$ties, function(tie) length(terms_of(tie)) > 1, TRUE))
    if (any(positions[, design$intercept] %in% constrained)) {
      means[] <- 0
    }
    list(
      path = design_path(block),
      positions = positions,
      intercept = design$intercept,
      centre = unname(means),
      scale = if (spans_terms) rep(1, ncol(x)) else unname(scale)
    )
  }
  Map(scaling, blocks[is_regression], positions[is_regression])
}

check_collinearity <- function(centred, is_constant, block, design) {
  if (nrow(centred) == 0) {
    abort("data", "The data have no rows from which to estimate the ", block$name, " coefficients.")
  }
  found <- if (any(is_constant)) which(is_constant)[1] else dependent_columns(centred)
  if (length(found) > 0) {
    abort(
      "data",
      sprintf("Among the covariates of `%s`, %s", block$name, listed(code(block$terms[found]))),
      if (length(found) == 1) " is constant" else " are collinear",
      ", so the effect cannot be estimated.",
      hint = "Drop it from the formula."
    )
  }
}

with_scaled_designs <- function(spec, scalings) {
  for (scaling in scalings) {
    part <- spec_part(spec, scaling$path)
    rows <- nrow(part$design$x)
    part$design$x <- (part$design$x - rep(scaling$centre, each = rows)) /
      rep(scaling$scale, each = rows)
    if (length(scaling$path) == 1) {
      spec[[scaling$path[[1]]]] <- part
    } else {
      spec$emissions[[scaling$path[[2]]]] <- part
    }
  }
  spec
}

# Both maps are linear, so they also carry directions and deviations.
to_scaled <- function(parameters, scalings) {
  for (scaling in scalings) {
    values <- array(parameters[scaling$positions], dim(scaling$positions))
    scaled <- values * rep(scaling$scale, each = nrow(values))
    scaled[, scaling$intercept] <- scaled[, scaling$intercept] + values %*% scaling$centre
    parameters[scaling$positions] <- scaled
  }
  parameters
}

to_user_units <- function(parameters, scalings) {
  for (scaling in scalings) {
    scaled <- array(parameters[scaling$positions], dim(scaling$positions))
    values <- scaled / rep(scaling$scale, each = nrow(scaled))
    values[, scaling$intercept] <- values[, scaling$intercept] - values %*% scaling$centre
    parameters[scaling$positions] <- values
  }
  parameters
}
