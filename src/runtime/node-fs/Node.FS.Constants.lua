return {
  f_OK = 0,
  x_OK = 1,
  w_OK = 2,
  r_OK = 4,
  copyFile_EXCL = 1,
  copyFile_FICLONE = 2,
  copyFile_FICLONE_FORCE = 4,
  appendCopyMode = function(a, b) return moonegg.bit_or(a, b) end,
}
