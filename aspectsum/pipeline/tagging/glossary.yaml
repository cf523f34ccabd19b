# Examples of what reviews speak of, and of how they praise and fault it. All of them are model-written.
# An aspect whose name is a topic's, or one of its synonyms, has that topic's examples and those of its parts.
# Every other example shows what the aspect is not.
topics:
  rooms:
    synonyms: [room, accommodation, guest rooms]
    words: [suite, spacious room, small room, bedroom, closet, minibar, room furniture, in-room fridge, kitchenette]
    positive: ["The room was spacious and bright.", "Our suite was large, modern and comfortably furnished.",
      "The rooms are a good size and have everything you need.", "There was a fridge, a safe and a big TV in the room."]
    negative: ["The room was cramped and dark.", "The rooms are tiny and badly need updating.",
      "There was nowhere to put our suitcases.", "The air conditioning in our room did not work."]
    neutral: ["The room is on the third floor."]
  beds:
    part_of: rooms
    synonyms: [bed, sleep, bedding]
    words: [mattress, pillows, sheets, duvet, king bed]
    positive: ["We slept wonderfully in that bed.", "The beds were really comfortable, with soft pillows."]
    negative: ["The mattress sagged and my back ached."]
    neutral: ["There were two beds and a desk."]
  bathroom:
    part_of: rooms
    synonyms: [bathrooms]
    words: [shower, bathtub, toilet, sink, towels, toiletries, water pressure, hot water]
    positive: ["The bathroom was large, with a powerful shower."]
    negative: ["The shower was a trickle and the toilet would not flush."]
    neutral: ["The bathroom has a shower and a tub."]
  view:
    part_of: rooms
    synonyms: [views]
    words: [balcony, sea view, window, skyline]
    positive: ["The view took our breath away."]
    negative: ["The view was of a wall and some bins."]
    neutral: ["Some rooms have a balcony."]
  cleanliness:
    synonyms: [cleaning, hygiene, housekeeping, clean]
    words: [dirty, spotless, filthy, stains, dust, mold, tidy, immaculate, cockroaches, bad smell]
    positive: ["Housekeeping did a superb job.", "Very clean.", "The bathroom was spotless.",
      "The room was very clean.", "The whole place is kept clean and fresh."]
    negative: ["Nobody cleaned our room for three days.", "Not very clean.",
      "There was hair in the shower and mold on the tiles.", "The carpet was stained and smelled of smoke.",
      "The room was dirty when we arrived.", "The tables were sticky and the glasses unwashed."]
    neutral: ["Housekeeping comes in the morning.", "Towels are changed every other day."]
  food:
    synonyms: [meals, cuisine, cooking, food quality, dishes, food and drink]
    words: [delicious, tasty, bland, appetizers, entrees, chicken, beef, pork, lamb, seafood, shrimp, sushi, pasta,
      pizza, burger, sandwich, salad, soup, rice, noodles, curry, tacos, bread, cheese, vegetables, fries, sauce, spicy,
      chef, snacks]
    positive: ["The steak was cooked to perfection.", "Best pizza I have had in years.", "The fish is always fresh.",
      "You have to try the dumplings.", "The sauce was rich and full of flavor.", "The food never disappoints.",
      "Everything we ate was tasty.", "Great food.", "The chef uses fresh ingredients and it shows.",
      "The roast duck with plum sauce melts in your mouth.", "The restaurant downstairs serves an excellent dinner.",
      "Their noodles are the most authentic in town.", "Get the crab cakes and the mushroom risotto.",
      "The rolls are big and fresh."]
    negative: ["The steak was tough and overcooked.", "The pizza was soggy and greasy.", "The fish smelled off.",
      "Skip the dumplings.", "The soup was bland and watery.", "The food was nothing special.",
      "We both felt sick after eating here.", "Terrible food.", "The chicken was dry and the vegetables were mushy.",
      "Everything was oily and too salty.", "Our meal was mediocre."]
    neutral: ["I ordered the steak and my wife had fish.", "They serve pizza and pasta.", "The fish comes with rice.",
      "We shared a plate of dumplings.", "The soup is made with lentils.", "The food is Italian.",
      "We ate lunch there on Sunday.", "We did not eat at the restaurant."]
  breakfast:
    part_of: food
    words: [brunch, buffet, continental breakfast, eggs, pastries, waffles, bagels]
    positive: ["Breakfast was delicious, with lots of choice.",
      "The free breakfast had fresh fruit, eggs and good coffee."]
    negative: ["Breakfast was cold and there was little choice."]
    neutral: ["Breakfast is served from seven to ten."]
  desserts:
    part_of: food
    synonyms: [dessert, sweets]
    words: [cake, ice cream, chocolate, pie]
    positive: ["The desserts are to die for."]
    negative: ["The dessert was dry and far too sweet."]
    neutral: ["We had coffee after the meal."]
  menu:
    part_of: food
    synonyms: [choice of dishes]
    words: [specials, vegetarian options, tasting menu]
    positive: ["The menu is creative and varied."]
    negative: ["The menu is limited and boring."]
    neutral: ["The menu changes every season."]
  portions:
    part_of: food
    synonyms: [portion size]
    words: [large portions, small plates]
    positive: ["Portions are generous."]
    negative: ["The portions are tiny."]
    neutral: ["Dishes come in two sizes."]
  drinks:
    part_of: food
    synonyms: [beverages, bar]
    words: [wine, beer, cocktails, coffee, tea]
    positive: ["There is an impressive wine list."]
    negative: ["The drinks were weak and overpriced."]
    neutral: ["We had a drink at the bar first."]
  taste:
    part_of: food
    synonyms: [flavor, flavour]
    words: [sweet, bitter, aftertaste, flavorful]
    positive: ["It tastes great."]
    negative: ["It has a strange, chemical taste."]
  service:
    synonyms: [customer service, hospitality]
    words: [attentive, slow service, quick service, room service, long wait, reservation, prompt]
    positive: ["We were seated right away.", "Service is prompt and polite.", "Excellent service.",
      "They went out of their way to look after us.", "They never rushed us and kept our glasses full."]
    negative: ["It took forever to get our food.", "Service is slow and careless.", "Poor service.",
      "We had to ask three times for the check.", "They got our order wrong and did not say sorry.",
      "We waited forty minutes for a table despite booking.", "We were treated as a nuisance."]
    neutral: ["We had a table for four at eight.", "A service charge is included in the bill.",
      "The front desk is open all night."]
  staff:
    part_of: service
    synonyms: [employees, personnel]
    words: [waiter, waitress, server, hostess, bartender, manager, concierge, receptionist, front desk, friendly,
      helpful, rude, courteous, attitude]
    positive: ["Everyone at reception was so friendly.", "Our waiter was attentive and funny.",
      "The owner made us feel like family.", "The staff could not have been more helpful.",
      "The people who work here are warm and welcoming.", "The concierge gave us great advice."]
    negative: ["The woman at reception was rude to us.", "Our waiter ignored us all evening.",
      "The manager argued with us and never apologized.", "The staff were not helpful.",
      "The hostess was snobby and the servers looked bored."]
    neutral: ["We picked up the key at reception.", "The waiter took our order.", "I asked to speak to the manager.",
      "The staff wear uniforms."]
  check-in:
    part_of: service
    synonyms: [check-out, reception]
    words: [booking, late checkout, early check-in]
    positive: ["Check-in was quick and painless.", "They upgraded us for free."]
    negative: ["We waited an hour to check in.", "They lost our booking and did not care."]
    neutral: ["We checked in on Friday afternoon.", "I booked a double room online."]
  support:
    part_of: service
    synonyms: [customer support, tech support, customer care]
    words: [help desk, hotline, representative, seller]
    positive: ["Support solved my problem in minutes."]
    negative: ["Support never answered my emails.", "I was on hold for an hour and nobody could help."]
    neutral: ["I called support about my order."]
  location:
    synonyms: [neighborhood, surroundings]
    words: [area, walking distance, central, downtown, close to shops, nearby attractions, convenient location]
    positive: ["The location could not be better.", "It is an easy stroll to all the sights.",
      "It is right in the center, close to restaurants, shops and museums.",
      "The hotel is perfectly located, two blocks from the main square.", "The beach is only five minutes away."]
    negative: ["The neighborhood felt unsafe and far from everything.", "It is a long, tiring walk to anything.",
      "It is in the middle of nowhere, so you need a car."]
    neutral: ["The hotel is on the north side of the river.", "We took the train from the airport."]
  transport:
    part_of: location
    synonyms: [transportation, public transport]
    words: [subway, metro station, bus stop, airport shuttle, taxi]
    positive: ["The metro station is just around the corner."]
    negative: ["The airport shuttle never turned up."]
  facilities:
    synonyms: [amenities, building, property, premises, grounds]
    words: [lobby, elevators, hallways, courtyard, garden, rooftop terrace, lounge, architecture, historic building,
      renovation]
    positive: ["The lobby is beautiful.", "The hotel is a charming old building that has been beautifully restored.",
      "The grounds and common areas are lovely and well kept.",
      "The hotel is stylish, with an elegant lobby and a roof terrace."]
    negative: ["The lobby looks tired and shabby.", "The hotel is old and run down, and the corridors are gloomy.",
      "The elevators are slow and tiny."]
    neutral: ["The elevators are behind the lobby.", "There is a business center and a guest laundry.",
      "The building has twelve floors."]
  pool:
    part_of: facilities
    synonyms: [swimming pool]
    words: [spa, hot tub, sauna, pool area, sun loungers]
    positive: ["The kids loved the pool."]
    negative: ["The pool was freezing and dirty."]
    neutral: ["The pool opens at nine."]
  gym:
    part_of: facilities
    synonyms: [fitness]
    words: [fitness center, treadmill, workout]
    positive: ["The gym is very well equipped."]
    negative: ["Half of the machines in the gym were broken."]
    neutral: ["The gym is in the basement."]
  parking:
    synonyms: [car park]
    words: [valet, garage, parking fee, parking lot]
    positive: ["Parking was free and easy."]
    negative: ["Parking was a nightmare."]
    neutral: ["We parked in the garage."]
  noise:
    synonyms: [quietness, noise level, soundproofing]
    words: [noisy, quiet, thin walls, traffic noise, earplugs]
    positive: ["It was nice and quiet at night."]
    negative: ["The noise kept us awake all night."]
    neutral: ["Our window faced the street."]
  wifi:
    synonyms: [internet, wi-fi]
    words: [wireless internet, internet access]
    positive: ["The wifi was fast and reliable."]
    negative: ["The wifi kept dropping."]
    neutral: ["The wifi password is on the card."]
  atmosphere:
    synonyms: [ambience, ambiance, vibe, setting]
    words: [cozy, romantic, relaxed, lively, crowded, intimate, trendy, candlelight, live music, dining room,
      outdoor seating]
    positive: ["The atmosphere is cozy and romantic.", "The music set a lovely mood.",
      "The restaurant is beautiful inside, with soft light and high ceilings.",
      "It is a cute, quiet place to sit and talk.", "It feels like a village cafe in Italy.",
      "The place is casual, comfortable and unpretentious.", "It is a warm, laid-back little spot, perfect for a date.",
      "The space is airy and inviting.", "Sitting out in the back garden is a delight.",
      "The place has a fun, hip feel and a cool crowd."]
    negative: ["It is so loud and crowded that you cannot talk.", "The music was annoying.",
      "The place is small, cramped and always packed.", "The scene is stuffy and pretentious.",
      "The tables are squeezed together and the place is noisy.", "The place feels cold and sterile, like a cafeteria."]
    neutral: ["There are tables inside and outside.", "A band plays on Saturdays."]
  decor:
    part_of: atmosphere
    synonyms: [interior, decoration, interior design]
    words: [lighting, artwork, furnishings, beautifully decorated]
    positive: ["I love the decor."]
    negative: ["The decor is tacky and dated."]
    neutral: ["The walls are painted green."]
  price:
    synonyms: [value, cost, value for money, prices, pricing]
    words: [expensive, cheap, overpriced, affordable, inexpensive, pricey, good deal, discount, bill, fees, budget]
    positive: ["Prices are very reasonable.", "It is worth every penny.", "What a bargain!",
      "You get a lot for what you pay.", "Good food at a fair price.", "You cannot beat it for under $15."]
    negative: ["Prices are outrageous.", "It is not worth the money.", "What a rip-off!",
      "They charged us for things we never ordered.", "It is a bit pricey for what you get.", "The bill was a shock."]
    neutral: ["It costs twenty dollars.", "I paid by card.", "The price includes tax.",
      "Dinner for two came to sixty euros."]
  battery:
    synonyms: [battery life, charging]
    words: [power, charger, recharge, drains, runtime, mAh]
    positive: ["The battery lasts for days.", "It charges really fast."]
    negative: ["The battery dies within two hours.", "It stopped charging after a month."]
    neutral: ["It takes two AA batteries.", "I charge it overnight."]
  screen:
    synonyms: [display, monitor, picture quality]
    words: [resolution, brightness, pixels, glare, touchscreen]
    positive: ["The screen is sharp and vivid.", "Text looks crisp and the colors pop."]
    negative: ["The screen flickers and is too dim."]
    neutral: ["It has a six inch screen."]
  sound:
    synonyms: [audio, sound quality, speakers]
    words: [bass, treble, volume, microphone, noise cancelling]
    positive: ["The sound is rich and clear.", "Songs sound full and detailed."]
    negative: ["The sound is tinny and distorted."]
    neutral: ["The speakers are on the bottom."]
  camera:
    synonyms: [photos, photo quality]
    words: [lens, zoom, video recording, autofocus, pictures, low light]
    positive: ["The camera takes stunning photos."]
    negative: ["The photos come out blurry."]
    neutral: ["There are two cameras on the back."]
  keyboard:
    synonyms: [keys, typing]
    words: [trackpad, backlit keys, key travel]
    positive: ["It is a joy to type on."]
    negative: ["The keys stick and feel cheap."]
    neutral: ["The keyboard has a number pad."]
  controls:
    synonyms: [buttons]
    words: [remote control, switch, dial, touch controls]
    positive: ["The buttons are well placed and responsive."]
    negative: ["The power switch is hard to press."]
  connectivity:
    synonyms: [connection, bluetooth, signal]
    words: [pairing, disconnects, range, ports, USB]
    positive: ["It pairs instantly and never drops."]
    negative: ["It constantly loses the connection."]
    neutral: ["It connects over Bluetooth."]
  performance:
    synonyms: [speed]
    words: [fast processor, lag, sluggish, memory, graphics, frame rate]
    positive: ["It is snappy and handles heavy games with ease."]
    negative: ["It is painfully slow and freezes all the time."]
  storage:
    synonyms: [capacity]
    words: [disk space, gigabytes, SD card]
    positive: ["It holds all my files with space to spare."]
    negative: ["I ran out of space in a month."]
  software:
    synonyms: [app, apps, firmware]
    words: [bugs, crashes, update, operating system, user interface, ads]
    positive: ["The app is smooth and intuitive.", "The update made it much faster."]
    negative: ["The app crashes every time I open it.", "The update ruined it."]
    neutral: ["The app runs on both of my phones.", "I am using the latest version."]
  features:
    synonyms: [functionality, functions]
    words: [settings, modes, options]
    positive: ["It has every feature I need."]
    negative: ["Basic functions are missing."]
  ease of use:
    synonyms: [usability, user friendliness]
    words: [easy to use, intuitive, complicated, learning curve]
    positive: ["Even my grandmother figured it out at once."]
    negative: ["It is awkward and confusing to operate."]
  setup:
    part_of: ease of use
    synonyms: [installation, assembly]
    words: [instructions, manual, easy to install, put together]
    positive: ["Setup was a breeze.", "The instructions are clear."]
    negative: ["Setup was confusing and took all day.", "The instructions are useless."]
    neutral: ["I installed it on Tuesday.", "A manual and a cable are in the box."]
  quality:
    synonyms: [build quality, build, construction, workmanship]
    words: [sturdy, flimsy, well made, cheap plastic]
    positive: ["It feels solid and well made.", "Good quality."]
    negative: ["It feels flimsy.", "Bad quality."]
    neutral: ["The case is made of aluminum.", "This is the smaller model."]
  durability:
    part_of: quality
    synonyms: [reliability, longevity]
    words: [broke, defective, fell apart, wore out, long lasting]
    positive: ["Still going strong after five years."]
    negative: ["It broke in the first week.", "It quit working after a few uses."]
    neutral: ["I have had it for six months."]
  material:
    part_of: quality
    synonyms: [materials, fabric]
    words: [cotton, leather, stitching, texture]
    positive: ["The fabric is soft and comfortable."]
    negative: ["The fabric is thin and itchy."]
    neutral: ["The shirt is made of cotton."]
  design:
    synonyms: [appearance, look, looks, style]
    words: [sleek, stylish, ugly, finish]
    positive: ["It looks elegant and modern."]
    negative: ["It looks nothing like the picture."]
  color:
    part_of: design
    synonyms: [colour]
    words: [shade, faded]
    positive: ["The color is gorgeous."]
    negative: ["The color faded after one wash."]
    neutral: ["It comes in black, white and blue."]
  size:
    synonyms: [dimensions]
    words: [compact, too big, too small, bulky]
    positive: ["It is just the right size."]
    negative: ["It is much smaller than I thought."]
  fit:
    part_of: size
    synonyms: [sizing]
    words: [true to size, tight, loose, waist, sleeves]
    positive: ["They fit like a glove."]
    negative: ["They run small and pinch my toes."]
    neutral: ["I ordered a size medium."]
  weight:
    synonyms: [portability]
    words: [lightweight, heavy, portable]
    positive: ["It is light and easy to carry."]
    negative: ["It is too heavy and bulky."]
    neutral: ["It weighs about two pounds."]
  comfort:
    synonyms: [ergonomics]
    words: [comfortable, uncomfortable, padding, cushioning, blisters]
    positive: ["I can wear them all day without any pain."]
    negative: ["They hurt after half an hour."]
  heat:
    synonyms: [temperature, cooling]
    words: [overheating, gets hot, fan]
    positive: ["It runs cool and silent."]
    negative: ["It overheats and the fan whines."]
    neutral: ["It has three speed settings."]
  scent:
    synonyms: [smell, fragrance]
    words: [odor, perfume, aroma]
    positive: ["It smells wonderful."]
    negative: ["It smells awful."]
    neutral: ["It has a lemon scent."]
  shipping:
    synonyms: [delivery]
    words: [arrived on time, tracking, carrier, dispatch, parcel]
    positive: ["It arrived early and well packed.", "I ordered on Monday and had it the next morning."]
    negative: ["It arrived late and damaged.", "It took three weeks to get here."]
    neutral: ["The package came on Monday."]
  packaging:
    part_of: shipping
    synonyms: [packing]
    words: [box, wrapping, seal]
    positive: ["It was wrapped with care."]
    negative: ["The box was torn open."]
  returns:
    synonyms: [refund, warranty, return policy]
    words: [replacement, exchange, money back]
    positive: ["The refund was hassle free."]
    negative: ["I am still waiting for my refund."]
    neutral: ["The warranty lasts for one year."]
  safety:
    synonyms: [security]
    words: [unsafe, hazard, locks, theft]
    positive: ["I felt safe the whole time."]
    negative: ["It sparked and nearly started a fire."]
  seats:
    synonyms: [seating, legroom]
    words: [recline, aisle seat]
    positive: ["The seats had plenty of legroom."]
    negative: ["The seats were hard and narrow."]
    neutral: ["We sat in row twelve."]
  punctuality:
    synonyms: [delays, timeliness]
    words: [on time, delayed, cancelled]
    positive: ["We left and landed on schedule."]
    negative: ["The flight was delayed with no explanation."]
  story:
    synonyms: [plot, storyline]
    words: [characters, ending, twist, pacing]
    positive: ["I could not put the book down."]
    negative: ["The plot drags and makes no sense."]
    neutral: ["The story is set in a small town."]
  acting:
    synonyms: [cast, actors]
    words: [lead actress, role]
    positive: ["The acting is brilliant."]
    negative: ["The acting is wooden."]
    neutral: ["The film is two hours long."]
  teaching:
    synonyms: [teacher, instructor, lectures]
    words: [lessons, homework, professor]
    positive: ["The teacher is inspiring."]
    negative: ["The lectures are dull and disorganized."]
    neutral: ["The course has eight lessons."]
  pay:
    synonyms: [salary, compensation, benefits]
    words: [wages, bonus, raise]
    positive: ["The salary and benefits are generous."]
    negative: ["The pay is low and raises are rare."]

# What reviews say that is about no aspect in particular.
general:
  words: [hotel, restaurant, place, product, phone, laptop, experience, trip, vacation, night, weekend, time, year,
    friends, family, wife, people, city, visit, stay, review, thing, purchase, dinner, lunch, great, good, bad, nice,
    terrible, amazing, recommend, favorite,
    morning, day, evening, week, way, point, world, number, end, fact, reason, problem, kids, son, daughter, item]
  positive: ["I would stay here again in a heartbeat.", "It works perfectly.", "I have had no problems with it.",
    "My skin has never looked better.", "It picks up every bit of dust.", "The car handles beautifully.",
    "The doctor listened and explained everything.", "The method is elegant and the results convince.",
    "Highly recommended!", "We had a fantastic time.", "Five stars.", "It exceeded my expectations.",
    "I have no complaints.", "Lovely place.", "This restaurant is always a great choice.",
    "It is one of the best places in the neighborhood.", "Dinner here was a wonderful experience.",
    "It is well worth a try.", "If you are in town, go!", "I recommend this hotel to anyone.", "What a great hotel!",
    "Overall it was a very nice stay.", "I cannot wait to go back.", "I take all my guests to this restaurant.",
    "This is the best one I have owned.", "I am glad I bought it.", "Not bad at all.",
    "This is my favorite restaurant in the city.", "We loved this hotel.", "We will definitely be back.",
    "I have been coming here for years and it is always good.", "A real hidden gem.", "It is a great little gadget.",
    "I am very pleased with this phone.", "It was great.", "You will not regret it.", "Our stay was perfect."]
  negative: ["I will never stay here again.", "It does not work at all.", "I have had nothing but trouble with it.",
    "It gave me a rash.", "It leaks all over the counter.", "The engine stalls and rattles.",
    "The doctor rushed me and dismissed my concerns.", "The experiments are weak and the writing unclear.",
    "Avoid at all costs!", "What a disappointment.", "Do not waste your money.", "I expected much more.",
    "I would not recommend it to anyone.", "Horrible place.", "We had a terrible experience at this restaurant.",
    "I will not be eating here again.", "It used to be good and has gone downhill.", "Stay somewhere else.",
    "This hotel does not deserve four stars.", "I regret buying this laptop.", "Not good at all.",
    "This was the worst hotel of our trip.", "I do not understand the hype about this restaurant.",
    "There are better places to go.", "This product is junk.", "It was awful.", "I am sending it back."]
  neutral: ["We stayed for three nights in May.", "I use it for work and school.", "I bought it to replace my old one.",
    "I apply it twice a day.", "The tank holds one liter.", "I drive it to the office every day.",
    "My appointment was at ten.", "The paper describes a new method.", "This was our first visit.",
    "We were in town for a wedding.", "It was a gift for my sister.", "I read the reviews before buying.",
    "Here is what happened.", "The building has twelve floors.", "I have eaten at this restaurant several times.",
    "It is a small French restaurant.", "My husband and I had dinner here last week.",
    "I have tried many Thai restaurants.", "We usually order takeout.",
    "We spent a week at this hotel with our two children.", "We have stayed at many hotels of this chain.",
    "Other reviewers have said the same.", "I do not usually write reviews.", "Then we left.",
    "I got this for my son at Christmas.", "My old one needed replacing.", "I went there with some friends last night.",
    "We came for my birthday dinner.", "A colleague told me about this place.", "I travel a lot for business.",
    "I have owned several of these.", "I was not sure what to expect.", "We stopped by for lunch on Saturday.",
    "I live in New York.", "This was our first visit.", "We booked this hotel through a website."]

# Text that is not a review, and uses words such as "service" and "room" in other senses.
news:
  words: [government, company, market, police, election, match, industry, report, technology]
  neutral: ["The government announced new rules for public services on Tuesday.",
    "The company said that profits rose by four percent last quarter.",
    "The firm plans to launch an online service next year.",
    "Millions of customers have signed up for the broadband service.",
    "The union says that hundreds of staff will lose their jobs.",
    "Analysts expect oil prices and interest rates to rise.",
    "The minister told parliament that the law would be reviewed.", "Police arrested two men outside the building.",
    "The council approved plans to build new homes and offices.", "Construction of the stadium will begin in March.",
    "The coach said there is room for improvement.", "The team won the final after extra time.",
    "He returned to the dressing room with an injury.", "The singer will perform at a ceremony in London.",
    "The film was shot in Canada and won three awards.", "Researchers found that the virus spreads through email.",
    "The system can track where a device is.", "The food and drinks group reported higher sales.",
    "Aid agencies are sending supplies to the region.",
    "She promised to clean up politics and reform the health service.", "The event will be held at a new venue.",
    "A spokesman declined to comment.", "The town was founded in the twelfth century.",
    "The study measured the effect in two hundred patients.",
    "Mr Harris said in a radio interview that he would not resign.",
    "\"We are confident that talks will succeed,\" she told reporters.",
    "The opposition has pledged its support for the bill.", "Shares fell sharply after the takeover bid was rejected.",
    "The bank's chief executive stepped down in June.", "The brewer has agreed to buy a rival for $200m.",
    "Exports of grain and meat grew for a third year.", "The housing market has cooled, according to official figures.",
    "The manager praised his players after the victory.",
    "\"We have to stay calm and play our own game,\" the captain said.",
    "She beat the world champion in straight sets.", "The striker faces a fitness test before the cup tie.",
    "The club has signed a defender on a three-year contract.", "The veteran actor has died at the age of 84.",
    "The band's new album went straight to number one.", "The director thanked the cast and crew at the premiere.",
    "The festival drew thousands of visitors to the city.", "The series will be broadcast in the autumn.",
    "Operators are offering new mobile services to attract users.",
    "Experts warn that consumers are slow to adopt the technology.",
    "The software giant has released a patch for the flaw.", "The site lets people download music and share files.",
    "A court found him guilty of fraud.", "Campaigners say that hospitals and schools need more money.",
    "The report calls for tougher limits on pollution.", "The new road will link the port with the capital.",
    "The president will visit the region next week.", "A survey found that a third of children have a poor diet.",
    "Voters go to the polls in May.", Airline cuts jobs as losses mount, Champion ruled out of final,
    "The plans have been criticised by local residents."]

# More examples of polarity, which say nothing about aspects.
opinions:
  positive: ["It was out of this world.", "You cannot go wrong here.", "Nothing else comes close.",
    "I cannot say enough good things.", "I could not have asked for more.", "It does not get any better.",
    "I could not be happier.", "It blew me away.", "It never lets me down.", "It will not break the bank.",
    "Cheap and cheerful.", "Do not miss it.", "I cannot get enough of it.", "We never had to wait.",
    "It was not crowded or noisy at all.", "There was no extra charge.", "It was better than I expected.",
    "It does the job.", "It was pretty decent.", "Nothing was too much trouble.", "I keep coming back for more.",
    "It is a must.", "We never heard a sound.", "It is only a few steps from everything.",
    "They threw in a free dessert.", "It is insanely good.", "Simple, fresh and inexpensive.",
    "There is plenty of space.", "I was pleasantly surprised.", "It is hard to fault.", excellent, wonderful, fantastic,
    amazing, awesome, superb, outstanding, perfect, lovely, beautiful, gorgeous, delightful, pleasant, nice, good,
    great, best, love, loved, enjoyed, liked, recommend, favorite, happy, impressed, delicious, tasty, fresh, flavorful,
    tender, friendly, helpful, attentive, courteous, welcoming, professional, efficient, fast, quick, clean, spotless,
    comfortable, cozy, spacious, quiet, convenient, charming, elegant, affordable, reasonable, bargain, generous,
    reliable, sturdy, easy, smooth, sharp, fun, worth, free]
  negative: ["It was so-so at best.", "It is way too expensive.", "It was below average.",
    "It leaves a lot to be desired.", "It could be a lot better.", "There is room for improvement.", "It is overrated.",
    "I was not impressed.", "It did not live up to the hype.", "It is not what it used to be.",
    "I have had better at a gas station.", "It needs a makeover.", "It has seen better days.",
    "They could not care less.", "Nobody came to help us.", "We had to wait and wait.",
    "You can hear everything next door.", "You pay extra for everything.",
    "The prices are too high for such small portions.", "It was barely edible.", "It lacked flavor.", "Do not bother.",
    "The only downside is the size.", "My one complaint is the noise.", "I wish it were bigger.",
    "They should train their people.", "It is a little on the small side.", "There was no hot water.",
    "They forgot our drinks.", "It would not turn on.", terrible, awful, horrible, bad, worst, poor, mediocre,
    disappointing, disappointed, hate, avoid, disgusting, gross, bland, tasteless, stale, soggy, greasy, overcooked,
    rude, unhelpful, arrogant, ignored, slow, dirty, filthy, smelly, noisy, loud, cramped, tiny, crowded, uncomfortable,
    shabby, dated, worn, expensive, overpriced, pricey, broken, faulty, useless, flimsy, annoying, confusing, difficult,
    boring, ugly, problem, complaint, waste, lacking, unfortunately, wrong, failed]
  neutral: ["The hotel has 150 rooms.", "Our room number was 412.", "The battery has a capacity of 5000 mAh.",
    "The battery is under the back cover.", "The display measures 15 inches.", "The camera has 12 megapixels.",
    "Parking is 25 dollars a day.", "The rate was 140 a night.", "The price is listed on the website.",
    "The station is two kilometers away.", "The address is 12 Park Road.", "Check-out is at eleven.",
    "The staff gave us a form to fill in.", "The kitchen closes at ten.", "The menu is in English and Spanish.",
    "It was shipped by post.", "It is okay.", "The rooms are cleaned at noon.", "There is a pool on the roof.",
    "It comes with a charger.", ordered, went, came, took, stayed, arrived, bought, used, asked, said, located, served,
    includes, opens, floor, street, table, door, week, morning, evening, monday, april, two, hundred, inch, meters,
    number, model, version, room, hotel, restaurant, food, breakfast, staff, waiter, menu, battery, screen, price,
    location, service, building, chicken, pasta, wine, bed, phone, box, people, wife]
