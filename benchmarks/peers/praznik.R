# Times praznik's selectors; workers.py describes the requests and answers.
library(praznik)

requests <- file("stdin", "r")
loaded <- ""
while (length(line <- readLines(requests, 1))) {
  words <- strsplit(line, " ")[[1]]
  sizes <- as.integer(words[2:4])
  path <- paste(words[-(1:4)], collapse = " ")
  if (path != loaded) {
    cells <- matrix(readBin(path, "double", sizes[1] * (sizes[2] + 1), endian = "little"), sizes[1])
    X <- as.data.frame(cells[, 1:sizes[2]])
    y <- factor(cells[, sizes[2] + 1])
    loaded <- path
  }
  select <- getExportedValue("praznik", words[1])
  cat("ready\n")
  flush(stdout())
  start <- Sys.time()
  result <- select(X, y, sizes[3])
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  cat("done", seconds, result$selection - 1L, "\n")
  flush(stdout())
}
