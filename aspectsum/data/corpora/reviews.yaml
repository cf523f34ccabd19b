# Model-written phrases for the quickstart's reviews. Each aspect has praise, and then a complaint.
#
# A review either gives a detail, which stands for {} and which the summary carries over, or is plain.
# `numbers` are the arguments of a range.
battery:
  - summary: The battery is strong and lasts {} hours.
    numbers: [10, 40]
    phrases:
      - I get a good {} hours from one charge.
      - Battery life is excellent, around {} hours.
      - It ran for {} hours before I needed the charger, which is great.
      - "No complaints about the battery: {} hours, easily."
    plain_summary: The battery is strong.
    plain:
      - The battery goes on and on.
      - Superb battery, I hardly ever plug it in.
      - It holds its charge really well.
      - The battery has never let me down.
      - Battery life is not bad at all.
      - Charging is rarely needed, thanks to the big battery.
      - The battery has amazing stamina.
      - Plenty of power is left in the battery every evening.
      - The runtime between recharges is impressive.
      - I am very happy with the battery.
      - The battery still has lots of juice at bedtime.
      - It sips power, so the battery survives long trips.
  - summary: The battery is weak and dies after {} hours.
    numbers: [2, 7]
    phrases:
      - The battery is flat after only {} hours.
      - I barely get {} hours from a charge.
      - Poor battery life, {} hours at best.
      - Sadly it needs the charger every {} hours.
    plain_summary: The battery is weak.
    plain:
      - The battery drains far too fast.
      - It loses its charge in no time.
      - Awful battery, I am always hunting for a socket.
      - The battery is dead by noon.
      - Battery life is not good.
      - I hate having to recharge the battery so often.
      - The battery runs out of power very quickly.
      - It has to stay plugged in, since the battery is useless.
      - The runtime is pitiful, and charging does not help.
      - The battery is a big disappointment.
      - It shuts down with an empty battery all the time.
      - The battery has no juice left after a short trip.
price:
  - summary: It is good value at {} dollars.
    numbers: [60, 400, 10]
    phrases:
      - At {} dollars it is a bargain.
      - I paid {} dollars and it is worth every cent.
      - Hard to beat for {} dollars.
      - The price, {} dollars, is more than fair.
    plain_summary: It is good value.
    plain:
      - It is very affordable.
      - Great value for money.
      - It was cheap, and I got a lot for the price.
      - An excellent deal, and easy on the wallet.
      - The cost is very reasonable.
      - It is not expensive for what it offers.
      - Well priced, even on a tight budget.
      - Money well spent.
      - With the discount it was a steal.
      - It costs little, and is worth far more.
      - Inexpensive, and cheaper than its rivals.
      - A few pounds or euros buy a lot here.
  - summary: It is too expensive at {} dollars.
    numbers: [200, 900, 10]
    phrases:
      - "{} dollars is far too much for this."
      - I regret paying {} dollars.
      - Overpriced at {} dollars.
      - It is not worth the {} dollars they ask.
    plain_summary: It is too expensive.
    plain:
      - It costs a fortune.
      - The price is outrageous.
      - Far too pricey, and a waste of money.
      - Poor value, I overpaid.
      - It is not cheap, and not worth the cost.
      - What a rip-off at that price.
      - Too costly for my budget.
      - The price tag is much too steep.
      - I could hardly afford it, and it emptied my wallet.
      - They want too many bucks for it.
      - It is priced far too high.
      - A bad deal, so save your cash.
screen:
  - summary: The screen is {}.
    words: [bright, sharp, vivid, smooth, crisp, colorful]
    phrases:
      - The screen is wonderfully {}.
      - I love how {} the display is.
      - Films look great on the {} display.
      - Such a {} screen, a joy to read on.
    plain_summary: The screen is good.
    plain:
      - The display is gorgeous.
      - I love the screen.
      - The panel shows beautiful colours.
      - The resolution is superb, and no pixel can be seen.
      - The screen is not bad at all.
      - The picture has excellent contrast.
      - The touchscreen responds perfectly.
      - Images and videos look stunning on the screen.
      - The brightness is ample, even in sunlight.
      - The display has no glare, and fine viewing angles.
  - summary: The screen is {}.
    words: [dim, blurry, grainy, dull, reflective, fragile]
    phrases:
      - The screen is annoyingly {}.
      - I can hardly use the display, it is so {}.
      - The {} display lets it down.
      - My eyes hurt from the {} screen.
    plain_summary: The screen is poor.
    plain:
      - The display is terrible.
      - I hate the screen.
      - The panel has washed-out colours.
      - The resolution is so low that I can count the pixels.
      - The screen is not good.
      - The picture flickers and has no contrast.
      - The touchscreen keeps freezing.
      - The glass of the screen scratched and cracked at once.
      - The brightness is too low to read in sunlight.
      - The display has bad glare and an uneven backlight.
sound:
  - summary: The sound is {}.
    words: [rich, clear, warm, powerful, balanced]
    phrases:
      - Music sounds {} on it.
      - The speakers are surprisingly {}.
      - Lovely, {} audio.
      - I enjoy the {} sound every day.
    plain_summary: The sound is good.
    plain:
      - The speakers are fantastic.
      - I love the sound.
      - It has deep bass and clean treble.
      - The volume is loud enough to fill a room.
      - The audio is not bad at all.
      - Songs are a pleasure to listen to.
      - The stereo speakers exceeded my hopes.
      - Voices are easy to hear through the speaker.
      - Podcasts sound excellent, with no hiss.
  - summary: The sound is {}.
    words: [thin, muddy, harsh, quiet, distorted]
    phrases:
      - Music sounds awfully {}.
      - The speakers are too {} to enjoy.
      - Disappointing, {} audio.
      - I use headphones because the sound is so {}.
    plain_summary: The sound is poor.
    plain:
      - The speakers are dreadful.
      - I hate the sound.
      - It has no bass, and the treble is shrill.
      - The volume is never loud enough.
      - The audio is not good.
      - Songs are painful to listen to.
      - The speakers buzz and rattle.
      - Voices are muffled and hard to hear through the speaker.
      - Podcasts sound tinny, with a constant hiss.
delivery:
  - summary: Delivery is quick and takes {} days.
    numbers: [2, 5]
    phrases:
      - It arrived in just {} days.
      - Fast shipping, {} days to my door.
      - The parcel came early, after {} days.
    plain_summary: Delivery went well.
    plain:
      - It was delivered right on time.
      - Speedy delivery, thank you.
      - The package arrived safely and well packed.
      - The courier was prompt and friendly.
      - My order was dispatched at once, and shipped with no delay.
      - The shipment came sooner than promised.
      - Shipping was not slow at all.
      - The box reached me quickly, in perfect packaging.
      - The postman brought it early, and the tracking was accurate.
  - summary: Delivery is slow and takes {} days.
    numbers: [12, 31]
    phrases:
      - I had to wait {} days for the parcel.
      - Shipping dragged on for {} days.
      - It turned up late, {} days after I ordered.
    plain_summary: Delivery went badly.
    plain:
      - It was delivered weeks late.
      - Delivery took ages.
      - The package arrived damaged and badly packed.
      - The courier lost my parcel.
      - My order was delayed, and shipped only after I complained.
      - The shipment came much later than promised.
      - Shipping was not fast.
      - The box reached me crushed, in torn packaging.
      - The postman left it at the wrong address, and the tracking was useless.
