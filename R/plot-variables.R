# The variables of a spec's responses, in the form that plots draw.
#
# A variable has a `name`, the number of its `response` and its `column` there, and `values` in
# sequence order. Symbols are numbers there, which index its `symbols`.

plotted_variables <- function(spec) {
  do.call(c, lapply(seq_along(emissions_of(spec$model)), variables_to_plot, spec))
}

variables_to_plot <- function(k, spec) {
  emission <- emissions_of(spec$model)[[k]]
  if (emission$family == "log_density") {
    return(list())
  }
  part <- response_part(spec$emissions[[k]])
  names <- law_columns(spec$model, k)
  variable <- function(values, column = 1, symbols = NULL) {
    list(name = names[column], response = k, column = column, values = values, symbols = symbols)
  }
  if (emission$family == "categorical") {
    symbols <- emission_symbols(emission)
    return(list(variable(symbol_positions(part), symbols = symbols)))
  }
  if (emission$family == "custom" && NCOL(part$values) > 1) {
    return(list())
  }
  if (emission$family == "custom" && !is.numeric(part$values)) {
    labels <- factor(part$values)
    return(list(variable(as.integer(labels), symbols = levels(labels))))
  }
  values <- matrix(as.double(response_numbers(k, spec, part)), spec$obs$rows)
  lapply(seq_along(names), function(column) variable(values[, column], column))
}

# The spec of an autoregression has blanked the rows that it conditions on, so they are read again.
response_numbers <- function(k, spec, part) {
  if (!is.null(part$unconditioned)) {
    model <- spec$model
    model$responses[[k]]$design <- NULL
    options <- list(threads = spec$threads, unknown = "error")
    part <- emission_spec(k, model, spec$obs, options)
  }
  whole(part$y)
}

variable_axis_of <- function(variable) {
  if (!is.null(variable$symbols)) symbol_axis(variable$symbols)
}
