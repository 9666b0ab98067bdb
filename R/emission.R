# What all emission objects have in common.

# The fields whose first dimension is the state.
state_fields <- function(emission) {
  fields <- names(emission)
  options <- c("family", "covariance", if (emission$family == "binomial") "size")
  if (emission$family != "custom") fields[!fields %in% options]
}

state_arrays <- function(emission) {
  emission[["parameters"]] %||% unclass(emission)[state_fields(emission)]
}

map_state_arrays <- function(emission, f) {
  arrays <- lapply(state_arrays(emission), f)
  if (emission$family == "custom") {
    emission$parameters <- arrays
  } else {
    emission[names(arrays)] <- arrays
  }
  emission
}

emission_states <- function(emission) {
  Find(Negate(is.null), lapply(state_arrays(emission), first_names))
}

# The array that a family's symbols or variables label.
main_array <- function(emission) {
  emission[["coefficients"]] %||% emission[["prob"]] %||% emission[["mean"]]
}

variable_axis <- function(emission) {
  if (emission$family == "mvnormal_mixture") 3 else 2
}

# The number of symbols, or of variables.
emission_width <- function(emission) {
  dim(main_array(emission))[variable_axis(emission)]
}

emission_labels <- function(emission) {
  dimnames(main_array(emission))[[variable_axis(emission)]]
}

emission_symbols <- function(emission) {
  emission_labels(emission) %||% as.character(seq_len(emission_width(emission)))
}

# The model's emissions as a list, however many there are.
emissions_of <- function(model) {
  emission <- model$emission
  if (inherits(emission, "hmmkit_emission")) list(emission) else emission
}

set_emissions <- function(model, emissions) {
  single <- inherits(model$emission, "hmmkit_emission")
  model$emission <- if (single) {
    emissions[[1]]
  } else {
    stats::setNames(emissions, names(model$emission))
  }
  model
}

# Passes an emission through its constructor again, which explains what hand edits have broken.
recheck_emission <- function(emission) {
  if (is.null(emission[["coefficients"]])) {
    constructor <- get(paste0("emit_", emission$family), envir = topenv())
    do.call(constructor, unclass(emission)[names(emission) != "family"])
  }
}

# States by parameters, for printing. Covariances are shown as standard deviations.
emission_table <- function(emission, states = NULL) {
  arrays <- state_arrays(emission)
  arrays$roles <- NULL
  if (!is.null(arrays[["sigma"]])) {
    spread <- function(x) if (is.list(x)) c(t(sapply(x, spread))) else sqrt(diag(x))
    arrays$sd <- do.call(rbind, lapply(arrays$sigma, spread))
    arrays$sd <- array(
      arrays$sd,
      dim(arrays[[1 + !is.null(arrays$weight)]])[seq_len(variable_axis(emission))]
    )
    dimnames(arrays$sd)[[variable_axis(emission)]] <- emission_labels(emission)
    arrays$sigma <- NULL
  }
  columns <- function(x, name) {
    axes <- lapply(seq_along(dim(x))[-1], function(k) dimnames(x)[[k]] %||% seq_len(dim(x)[k]))
    if (!name %in% c("coefficients", "prob") || length(axes) == 0) {
      axes <- c(list(name), axes)
    }
    matrix(x, NROW(x), dimnames = list(NULL, do.call(paste, c(expand.grid(axes), sep = "."))))
  }
  table <- do.call(cbind, Map(columns, arrays, names(arrays)))
  rownames(table) <- states %||% emission_states(emission) %||% seq_len(nrow(table))
  table
}

describe_family <- function(emission) {
  regression <- if (!is.null(emission[["coefficients"]])) {
    family <- univariate_families[[emission$family]]
    link <- family$links[[1]] %||% if (emission$family == "categorical") "logit" else "identity"
    target <- family$regress %||% if (link == "logit") "prob" else "mean"
    paste("coefficients of", if (link == "identity") target else paste0(link, "(", target, ")"))
  }
  size <- if (emission$family == "binomial") emission[["size"]]
  toString(c(
    sub("_", " ", emission$family),
    if (!is.null(emission[["covariance"]])) paste(emission$covariance, "covariance"),
    if (!is.null(size)) paste("size", size),
    regression
  ))
}

print_emission <- function(emission, title, states = NULL, digits = 4) {
  cat(title, ": ", describe_family(emission), "\n", sep = "")
  if (emission$family != "log_density") {
    print_corner(emission_table(emission, states), digits, emission$family == "categorical")
  }
}

#' @export
print.hmmkit_emission <- function(x, digits = 4, ...) {
  blaming("model", "This emission is damaged.", print_emission(x, "Emission", digits = digits))
  invisible(x)
}
