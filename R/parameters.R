# A model's parameters as the engine's flat vector, and back.
#
# A block is one array of parameters. `values` are in the engine's order, `index()` gives the states
# and labels that name them, and `set(owner, values)` writes new ones. A block of regression
# coefficients has `terms`, and runs through all its indices for each term in turn.

# What an outcome of a multinomial logit is. The engine uses the same codes.
role_impossible <- 0L
role_reference <- 1L
role_free <- 2L

# Below this many states, a scan for zeros costs more than it saves.
fewest_compressed_states <- 200

# The stored entries of a sparse transition matrix, or NULL for a dense one.
transition_pattern <- function(model) {
  transition <- model$transition
  if (isS4(transition)) {
    return(list(kind = "sparse", p = transition@p, i = transition@i, x = transition@x))
  }
  # A fit keeps the pattern that it started with, since estimates can become zero.
  if (!is.null(model$pattern)) {
    return(c(model$pattern, list(x = transition[pattern_cells(model$pattern)])))
  }
  if (nrow(transition) >= fewest_compressed_states && is.double(transition)) {
    pattern <- engine_compress(transition)
    if (!is.null(pattern)) c(kind = "sparse", pattern)
  }
}

pattern_cells <- function(pattern) {
  cbind(pattern$i + 1L, rep(seq_along(pattern$p[-1]), diff(pattern$p)))
}

# The state and further labels of each cell of `x`, leaving out its last `skip` dimensions.
array_index <- function(x, skip = 0) {
  sizes <- dim(x) %||% length(x)
  axes <- seq_len(length(sizes) - skip)
  cells <- arrayInd(seq_len(prod(sizes[axes])), sizes[axes])
  labels <- lapply(axes[-1], function(k) (dimnames(x)[[k]] %||% seq_len(sizes[k]))[cells[, k]])
  list(state = cells[, 1], label = if (length(labels) > 0) do.call(paste, c(labels, sep = ",")))
}

field_block <- function(owner, field, link, name = field[length(field)], regression = FALSE) {
  values <- owner[[field]]
  list(
    name = name,
    link = link,
    values = values,
    terms = if (regression) dimnames(values)[[length(dim(values))]],
    index = function() array_index(values, skip = regression),
    set = function(owner, values) {
      owner[[field]][] <- values
      owner
    }
  )
}

# `path` leads from the owner to its coefficients, an array of groups by outcomes by terms.
logit_block <- function(logit, name, path, index) {
  free <- c(logit$roles == role_free)
  list(
    name = name,
    link = "coefficient",
    values = logit$coefficients[free],
    terms = dimnames(logit$coefficients)[[3]],
    index = function() index(row(logit$roles)[free], col(logit$roles)[free]),
    set = function(owner, values) {
      owner[[path]][free] <- values
      owner
    }
  )
}

chain_blocks <- function(model) {
  logits <- model$covariates
  initial <- if (!is.null(logits$initial)) {
    path <- c("covariates", "initial", "coefficients")
    list(logit_block(logits$initial, "initial", path, function(group, state) list(state = state)))
  } else if (!isTRUE(model$stationary)) {
    list(field_block(model, "initial", "simplex"))
  }
  c(initial, list(transition_block(model)))
}

transition_block <- function(model) {
  index <- function(from, to) list(state = from, to = to)
  if (!is.null(model$covariates$transition)) {
    path <- c("covariates", "transition", "coefficients")
    return(logit_block(model$covariates$transition, "transition", path, index))
  }
  block <- field_block(model, "transition", "simplex")
  pattern <- transition_pattern(model)
  if (is.null(pattern)) {
    block$index <- function() index(c(row(model$transition)), c(col(model$transition)))
    return(block)
  }
  block$values <- pattern$x
  block$pattern <- pattern[c("kind", "p", "i")]
  block$index <- function() index(pattern$i + 1L, pattern_cells(pattern)[, 2])
  block$set <- function(model, values) {
    if (isS4(model$transition)) {
      model$transition@x <- values
    } else {
      model$transition[pattern_cells(pattern)] <- values
    }
    model
  }
  block
}

sigma_block <- function(emission) {
  n <- length(emission$sigma)
  nested <- emission$family == "mvnormal_mixture"
  # The engine numbers a mixture's components state by state within each component.
  matrices <- if (nested) c(do.call(rbind, emission$sigma)) else emission$sigma
  d <- emission_width(emission)
  kept <- if (emission$covariance == "diagonal") diag(d) == 1 else lower.tri(diag(d), diag = TRUE)
  own <- if (emission$covariance == "tied") 1 else seq_along(matrices)
  entries <- vapply(matrices[own], function(x) x[kept] * (length(x) == d^2), numeric(sum(kept)))
  variables <- emission_labels(emission) %||% seq_len(d)
  list(
    name = "sigma",
    values = t(entries),
    link = rep(c("identity", "log")[diag(d)[kept] + 1], each = length(own)),
    index = function() {
      pairs <- paste(variables[row(kept)[kept]], variables[col(kept)[kept]], sep = ",")
      labels <- outer(
        if (nested) paste0((own - 1) %/% n + 1, ",") else rep("", length(own)),
        pairs,
        paste0
      )
      list(state = rep((own - 1) %% n + 1, length(pairs)), label = c(labels))
    },
    set = function(emission, values) {
      values <- matrix(values, length(own))
      blank <- matrix(0, d, d, dimnames = rep(list(emission_labels(emission)), 2))
      below <- lower.tri(blank)
      filled <- lapply(rep_len(seq_along(own), length(matrices)), function(k) {
        x <- replace(blank, kept, values[k, ])
        x + t(x * below)
      })
      emission$sigma[] <- if (nested) split(filled, seq_len(n)) else filled
      emission
    }
  )
}

# The first parameter, or the coefficients that stand in for it.
location_block <- function(emission, field, link, name = field) {
  if (is.null(emission[["coefficients"]])) {
    return(field_block(emission, field, link))
  }
  link <- if (link == "identity") link else "coefficient"
  field_block(emission, "coefficients", link, name, regression = TRUE)
}

categorical_block <- function(emission) {
  if (is.null(emission[["coefficients"]])) {
    return(field_block(emission, "prob", "simplex"))
  }
  index <- function(state, symbol) list(state = state, label = emission_symbols(emission)[symbol])
  logit_block(emission, "prob", "coefficients", index)
}

univariate_blocks <- function(emission) {
  family <- univariate_families[[emission$family]]
  links <- c(family$links, if (!is.null(emission[["zero_mass"]])) c(zero_mass = "logit"))
  blocks <- list(location_block(emission, names(links)[1], links[[1]], family$regress))
  for (field in names(links)[-1]) {
    blocks <- c(blocks, list(field_block(emission, field, links[[field]])))
  }
  blocks
}

emission_blocks <- function(emission) {
  weight <- function() field_block(emission, "weight", "simplex")
  mean <- function() location_block(emission, "mean", "identity")
  switch(
    emission$family,
    categorical = list(categorical_block(emission)),
    mvnormal = list(mean(), sigma_block(emission)),
    normal_mixture = list(weight(), mean(), field_block(emission, "sd", "log")),
    mvnormal_mixture = list(weight(), mean(), sigma_block(emission)),
    log_density = list(),
    custom = lapply(names(emission$parameters), function(name) {
      field_block(emission, c("parameters", name), "opaque")
    }),
    univariate_blocks(emission)
  )
}

# Each block's `owner` is the number of its emission, or 0 for the chain.
model_blocks <- function(model) {
  model <- unclass(model)
  blocks <- lapply(chain_blocks(model), c, owner = 0L)
  emissions <- emissions_of(model)
  for (k in seq_along(emissions)) {
    blocks <- c(blocks, lapply(emission_blocks(unclass(emissions[[k]])), c, owner = k))
  }
  blocks
}

flatten <- function(blocks) {
  values <- unlist(lapply(blocks, `[[`, "values"), use.names = FALSE)
  if (is.integer(values)) as.double(values) else values %||% double()
}

block_positions <- function(blocks) {
  end <- 0L
  for (k in seq_along(blocks)) {
    size <- length(blocks[[k]]$values)
    blocks[[k]] <- if (size > 0) (end + 1L):(end + size) else integer()
    end <- end + size
  }
  blocks
}

unflatten <- function(model, parameters, blocks = model_blocks(model)) {
  emissions <- emissions_of(model)
  positions <- block_positions(blocks)
  for (k in seq_along(blocks)) {
    owner <- blocks[[k]]$owner
    if (owner == 0) {
      model <- blocks[[k]]$set(model, parameters[positions[[k]]])
    } else {
      emissions[[owner]] <- blocks[[k]]$set(emissions[[owner]], parameters[positions[[k]]])
    }
  }
  set_emissions(model, emissions)
}
