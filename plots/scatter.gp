# One point per variant. Columns: x, y, the ends of y's interval, the ends of x's interval.
n = 1
eval begin_panel
eval scale_panel
set grid xtics
set errorbars 1.2
plot for [c = 1:panel_last[n]] data index c - 1 \
         using 1:(valid(3) && valid(5) ? $2 : NaN):5:6:3:4 \
         with xyerrorbars linestyle curve_pen[c] dashtype solid linewidth 1.2 pointsize 0 notitle, \
     for [c = 1:panel_last[n]] data index c - 1 using 1:2 \
         with points linestyle curve_pen[c] pointsize 1.5 notitle, \
     for [p = 1:pens] NaN with points linestyle p pointsize 1.2 title legend(p)
