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
    rows <- used_rows(spec, block)
    positions <- matrix(positions, ncol = ncol(design$x))
    units <- column_units(design, rows)
    check_collinearity(units, block)
    if (any(spec$weights == 0)) {
      units <- weighed_units(design, rows[design_weights(spec, block)[rows] > 0], units)
    }
    terms_of <- function(tie) unique(col(positions)[match(tie, positions)])
    spans_terms <- any(vapply(constraints$ties, function(tie) length(terms_of(tie)) > 1, TRUE))
    if (any(positions[, design$intercept] %in% constrained)) {
      units$means[] <- 0
    }
    if (spans_terms) {
      units$scale[] <- 1
    }
    list(
      path = design_path(block),
      positions = positions,
      intercept = design$intercept,
      centre = unname(units$means),
      scale = unname(units$scale),
      constant = if (length(design$intercept) == 0) nearest_constant(units) else design$constant
    )
  }
  Map(scaling, blocks[is_regression], positions[is_regression])
}

# The scaled coefficients whose predictor is nearest to 1, from which starts take their level.
nearest_constant <- function(units) {
  coefficients <- stats::lm.fit(units$centred, rep(1, nrow(units$centred)))$coefficients
  unname(replace(coefficients, is.na(coefficients), 0) * units$scale)
}

design_weights <- function(spec, block) {
  is_by_sequence <- block$owner == 0 && block$name == "initial"
  if (is_by_sequence) spec$weights else row_weights(spec)
}

# Without an intercept to take up the shift, nothing is centred.
column_units <- function(design, rows) {
  x <- design$x[rows, , drop = FALSE]
  means <- replace(colMeans(x), design$intercept, 0) * length(design$intercept)
  centred <- x - rep(means, each = nrow(x))
  scale <- sqrt(colMeans(centred^2))
  list(means = means, centred = centred, scale = scale, is_constant = scale <= 1e-14 * abs(means))
}

# The units of the rows that have weight, for the terms that vary among them.
weighed_units <- function(design, rows, units) {
  own <- column_units(design, rows)
  varies <- which(!own$is_constant)
  units$means[varies] <- own$means[varies]
  units$scale[varies] <- own$scale[varies]
  units
}

check_collinearity <- function(units, block) {
  if (nrow(units$centred) == 0) {
    abort("data", "The data have no rows from which to estimate the ", block$name, " coefficients.")
  }
  found <- if (any(units$is_constant)) {
    which(units$is_constant)[1]
  } else {
    dependent_columns(units$centred)
  }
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
    part$design$constant <- scaling$constant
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
    scaled[, scaling$intercept] <- scaled[, scaling$intercept] + c(values %*% scaling$centre)
    parameters[scaling$positions] <- scaled
  }
  parameters
}

to_user_units <- function(parameters, scalings) {
  for (scaling in scalings) {
    scaled <- array(parameters[scaling$positions], dim(scaling$positions))
    values <- scaled / rep(scaling$scale, each = nrow(scaled))
    values[, scaling$intercept] <- values[, scaling$intercept] - c(values %*% scaling$centre)
    parameters[scaling$positions] <- values
  }
  parameters
}
