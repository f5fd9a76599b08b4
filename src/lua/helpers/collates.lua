-- Whether `<` on strings follows a locale. The second test is for those that leave ASCII in order.
return "a" < "B" or "\227\129\130" < "\195\169"
