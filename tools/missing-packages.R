# Prints the arguments that are not installed packages. "Imports" and "Suggests" stand for the
# packages in those fields of DESCRIPTION.

expand_field <- function(name) {
  if (!name %in% c("Imports", "Suggests")) {
    return(name)
  }
  entries <- strsplit(stats::na.omit(read.dcf("DESCRIPTION", name)[[1]]), ",")
  trimws(sub("\\(.*", "", unlist(entries)))
}

wanted <- unique(unlist(lapply(commandArgs(trailingOnly = TRUE), expand_field)))
writeLines(as.character(Filter(function(name) !nzchar(system.file(package = name)), wanted)))
