# What all emission objects have in common.

# The fields whose first dimension is the state.
state_arrays <- function(emission) {
  fields <- unclass(emission)
  if (fields$family == "custom") {
    return(fields[["parameters"]])
  }
  fields[c("family", "covariance", if (fields$family == "binomial") "size")] <- NULL
  fields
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

families_of <- function(model) {
  vapply(emissions_of(model), .subset2, "", "family", USE.NAMES = FALSE)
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
  if (is.null(emission[["coefficients"]]) && !has_own_sizes(emission)) {
    constructor <- get(paste0("emit_", emission$family), envir = topenv())
    do.call(constructor, unclass(emission)[names(emission) != "family"])
  }
}

# A binomial written as `cbind(successes, failures)`, whose trials vary by row.
has_own_sizes <- function(emission) {
  emission$family == "binomial" && is.null(emission[["size"]])
}
