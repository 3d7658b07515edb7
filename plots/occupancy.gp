# Too many tasks for a box each: how many run on an agent. Columns: time, row, mean tasks.
n = 1
eval begin_panel
eval name_ticks('y')
set yrange [panel_high[n]:panel_low[n]]
unset grid
unset key
set palette defined (0 '#ffffff', 1 '#c6dbef', 2 '#6baed6', 3 '#2171b5', 4 '#08306b')
set cbrange [0:*]
set colorbox user origin screen across(left + plot_width + 14), down(top + panel_height) \
    size screen across(14), 1.0 * panel_height / height
set label 5 'Running tasks per agent' at screen across(width - 14), down(top + panel_height / 2) \
    center rotate by 90
plot data using 1:2:3 with image notitle
