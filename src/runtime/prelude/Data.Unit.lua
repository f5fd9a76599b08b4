return { unit = moonegg.unit }
