-- A mix of the server's pages, for wrk:
--
--     wrk -t1 -c4 -d10s -s traffic.lua URL -- [PAUSE_MS [swing]]
--
-- Each connection pauses for PAUSE_MS between requests. With "swing", the pause is up to three times as
-- long and each page up to three times as likely, drawn anew every few seconds.
local pages = { "/", "/search", "/stock", "/postage", "/plugin" }
local requests, weights, total = {}, {}, 0
local pause, swing, stretch, redraw = 0, false, 1, 0

local function draw()
    total = 0
    for i in ipairs(pages) do
        weights[i] = swing and 1 + 2 * math.random(0, 1) or 1
        total = total + weights[i]
    end
    stretch = swing and 1 + 2 * math.random(0, 1) or 1
    redraw = os.time() + math.random(1, 4)
end

function init(args)
    pause, swing = tonumber(args[1] or 0), args[2] == "swing"
    math.randomseed(os.time())
    for i, page in ipairs(pages) do requests[i] = wrk.format("GET", page) end
    if pause == 0 then delay = nil end
    draw()
end

function delay() return pause * stretch end

function request()
    if swing and os.time() >= redraw then draw() end
    local pick = math.random(total)
    for i, weight in ipairs(weights) do
        pick = pick - weight
        if pick <= 0 then return requests[i] end
    end
end
