// The eight properties of Cambronero, Pardo, Díaz and Valero, each after the paper's own formula.
// Formulas (1) to (5) are written as invariants there, which would need cause and effect in one instant.

/* (1) The agent always sends the itinerary on demand.
   Paper: A[] Traveler.Itinerary imply TravelAgent.sendItinerary */
Traveler.orderTrip || Traveler.changeItinerary --> TravelAgent.sendItinerary

/* (2) The agent always changes the itinerary on demand.
   Paper: A[] Traveler.ChangeItinerary imply TravelAgent.PerformChange */
Traveler.changeItinerary --> TravelAgent.performChange

/* (3) The agent always cancels the reservation on demand.
   Paper: A[] Traveler.CancelReservation imply (TravelAgent.CancelReservtRcv and Airline.PerformCancel and Airline.Clockx < 24) */
TravelAgent.cancelReservation && Airline.Reservation_clock < 24 * HOUR --> Airline.releaseSeats && Airline.Reservation_clock < 24 * HOUR

/* (4) A reservation can be booked for 24 hours only.
   Paper: A[] (TravelAgent.Booking and Airline.ReceiveBoking and Airline.ClockX <= 24) */
A[] TravelAgent.bookSeats && Airline.bookSeats imply Airline.Reservation_clock <= 24 * HOUR

/* (5) After paying, the traveler always receives the tickets and the statement.
   Paper: A[] Traveler.PaymentPerform imply (Traveler.Finish and Airline.SnddTckt and TravelAgent.SenddSttment) */
Traveler.performPayment --> Traveler.Done && Traveler_hasTickets == true && Traveler_hasStatement == true

/* (6) An order is answered with an itinerary.
   Paper: Traveler.PlanOrder --> TravelAgent.SendItinerary */
Traveler.orderTrip --> TravelAgent.sendItinerary

/* (7) The airline performs a booking that is made within 24 hours.
   Paper: Traveler.BookOdr and Airline.ClockX < 24 --> Airline.PerformBook */
Traveler.bookTickets && Airline.Reservation_clock < 24 * HOUR --> Airline.performBooking

/* (8) Nobody gets stuck.
   Paper: A[] not Deadlock */
A[] not deadlock
