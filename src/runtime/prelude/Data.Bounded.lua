return {
  topInt = 2147483647,
  bottomInt = -2147483648,
  topChar = "\239\191\191",
  bottomChar = "\0",
  topNumber = 1.0 / 0.0,
  bottomNumber = -1.0 / 0.0,
}
