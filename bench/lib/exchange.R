# The files through which the driver and the engines' worker processes talk, all in one folder:
#
#   JOB.rds                     a job, for R
#   JOB.json, JOB.data          the same for Python; the data are doubles, row by row
#   ENGINE.plan.csv             job, operation, and to_beat: the best peer's seconds so far
#   ENGINE.times.csv            job, operation, seconds, status
#   ENGINE.version              one line
#   ENGINE.JOB.OPERATION        the answer, as doubles, row by row

exchange_file <- function(folder, ...) file.path(folder, paste(..., sep = "."))

write_doubles <- function(x, path) writeBin(as.double(if (is.matrix(x)) t(x) else x), path)

read_doubles <- function(path) readBin(path, "double", file.size(path) / 8)

# Smoothing is compared at evenly spread rows, as whole answers would take gigabytes.
compared_rows <- function(job) unique(round(seq(1, NROW(job$y), length.out = 500)))

write_job <- function(job, index, folder) {
  saveRDS(job, exchange_file(folder, index, "rds"), compress = FALSE)
  write_doubles(job$y, exchange_file(folder, index, "data"))
  fields <- c(
    job[c("family", "initial", "transition", "emission", "lengths")],
    list(compared_rows = compared_rows(job) - 1, em_iterations = em_iterations)
  )
  jsonlite::write_json(fields, exchange_file(folder, index, "json"), digits = NA)
}

read_job <- function(index, folder) readRDS(exchange_file(folder, index, "rds"))
