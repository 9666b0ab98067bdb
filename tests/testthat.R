library(testthat)
library(hmmkit)

test_check("hmmkit")
