# Matrix arithmetic, matrix functions and interpreted code. It prints the geometric mean of their times in seconds.
set.seed(1)
square <- function(side) matrix(rnorm(side * side), side)
large <- square(1200)
small <- square(400)
positive <- crossprod(large) + diag(1200)
numbers <- runif(2^20)

tests <- list(
  transpose = function() for (i in 1:10) t(large),
  power = function() abs(large)^1.7,
  sort = function() sort(numbers, method = "quick"),
  crossproduct = function() crossprod(large),
  least_squares = function() qr.solve(large[, 1:300], numbers[1:1200]),
  fourier = function() fft(numbers),
  eigenvalues = function() eigen(small, only.values = TRUE),
  determinant = function() determinant(large),
  cholesky = function() chol(positive),
  inverse = function() solve(large),
  outer_product = function() outer(1:1500, 1:1500, function(i, j) 1 / (i + j)),
  loops = function() for (i in 1:400) for (j in 1:1200) large[i, j] <- abs(i - j)
)

seconds <- vapply(tests, function(test) {
  invisible(gc())
  start <- Sys.time()
  test()
  as.numeric(Sys.time() - start, units = "secs")
}, 0)
cat(sprintf("geometric mean %.6g\n", exp(mean(log(seconds)))))
