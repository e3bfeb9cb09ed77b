# Turns pages of docs/ into the Markdown of a man page.

# The first page's title gives way to the usual sections, with its examples as the synopsis.
1c\
# NAME\
\
tqpc - compiles SQL to machine code and runs it\
\
# SYNOPSIS
1,/^```$/ s/^```$/&\n\n# DESCRIPTION/
s/^# .*/\U&/

# Other pages are not installed, so a link is just its words.
s/\[([^]]*)\]\([^)]*\)/\1/g

# A terminal is too narrow for these tables. Each row becomes a term and its definition. The
# next line is read ahead only to find the heading, which is dropped with the rule under it.
/^\|/ {
    $!N
    /\n\|---/d
    h
    s/\n.*//
    s/^\| //
    s/ \|$/\n/
    s/ \| /\n: /
    s/\\\|/|/g
    p
    g
    D
}
